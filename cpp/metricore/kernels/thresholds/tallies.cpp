#include "metricore/kernels/thresholds/tallies.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

using Tallies = Vector<std::uint32_t>;
constexpr int kWidth = kLanes<std::uint32_t>;

/// Calls `step(tallies, which are not zero)` over the table, and clears it.
template <class Step>
inline void drain(std::uint16_t* table, Count size, Step step) {
#pragma GCC unroll 2
  for (Count entry = 0; entry < size; entry += kWidth) {
    const Tallies tallies = load_widened(table + entry);
    store(table + entry, Vector<std::uint16_t, kWidth>{});
    step(tallies, greater_bits(as<std::int32_t>(tallies), Vector<std::int32_t>{}));
  }
}

TalliedPairs twice_pairs(std::uint16_t* table, Count size) {
  alignas(64) std::uint32_t packed[kTallyBlock + kPadding];
  std::uint32_t* end = packed;
  drain(table, size,
        [&](Tallies tallies, std::uint64_t used) { end = store_chosen(end, tallies, used); });
  store(end, Tallies{});

  Tallies positives_before{}, all_negatives{};
  Vector<std::uint64_t> twice_u{};
  for (const std::uint32_t* tallies = packed; tallies < end; tallies += kWidth) {
    const Tallies positives = load(tallies) >> 8, negatives = load(tallies) & 0xff;
    const Tallies sums = running_sums(positives);
    const auto won = as<std::uint64_t>(negatives * (2 * (positives_before + sums) - positives));
    twice_u += (won >> 32) + (won & 0xffffffff);
    positives_before += splat_last(sums);
    all_negatives += negatives;
  }
  return {positives_before[0], sum_lanes(all_negatives), sum_lanes(twice_u)};
}

Count pack(std::uint16_t* table, Count size, std::int32_t first_key, std::int32_t* keys,
           std::uint32_t* packed) {
  // Unsigned, since the entries that round the table up may lie past the highest key.
  Tallies next_keys = lane_numbers<std::uint32_t>() + static_cast<std::uint32_t>(first_key);
  Count count = 0;
  drain(table, size, [&](Tallies tallies, std::uint64_t used) {
    store_chosen(keys + count, as<std::int32_t>(next_keys), used);
    count = store_chosen(packed + count, tallies, used) - packed;
    next_keys += kWidth;
  });
  return count;
}

constexpr TallyKernels kTable = {twice_pairs, pack};

}  // namespace

const TallyKernels TallyKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
