#include "metricore/kernels/key_ranks.hpp"

#include "metricore/kernels/simd.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
Count twice_ranks(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                  Key** unsettled) {
  constexpr int lanes = kLanes<Key> < kWindow ? kLanes<Key> : kWindow;
  constexpr Key padding = ~std::make_unsigned_t<Key>{0} >> 1;
  Vector<Key, lanes> below{}, not_above{};
  const auto scan_window = [&](const Key* window, Key query) {
#pragma GCC unroll 4
    for (Slot part = 0; part < kWindow; part += lanes) {
      const auto keys = load<Key, lanes>(window + part);
      below = plus_one_where(keys < query, below);
      not_above = plus_one_where(keys <= query, not_above);
    }
  };
  Count in_lower_bins = 0;
#pragma GCC unroll 4
  for (Count row = 0; row < count; ++row) {
    const Key query = queries[row];
    const Slot* const borders = binned.starts + bins[row];
    const Slot start = borders[0], size = borders[1] - start;
    if (size > kWindow || query == padding) [[unlikely]] {
      if (size > kScannedBinLimit || query == padding) {
        *(*unsettled)++ = query;
        continue;
      }
      for (Slot done = kWindow; done < size; done += kWindow) {
        scan_window(binned.keys + start + done, query);
      }
    }
    scan_window(binned.keys + start, query);
    in_lower_bins += start;
  }
  return 2 * in_lower_bins + sum_lanes(below + not_above);
}

template <class Key>
void sorted_slots(const Key* keys, Count count, std::int32_t* slots) {
  for (Count row = 0; row < count; row += kLanes<Key>) {
    const Vector<Key> own = load(keys + row);
    Vector<Key> forward = lane_numbers<Key>() + static_cast<Key>(row), back{};
#pragma GCC unroll 8
    for (Slot distance = 1; distance < kWindow; ++distance) {
      forward = plus_one_where(load(keys + row + distance) < own, forward);
      back = plus_one_where(load(keys + row - distance) > own, back);
    }
    store(slots + row, convert<std::int32_t>(forward - back));
  }
}

template <class Key>
constexpr RankKernelsFor<Key> kFor = {twice_ranks<Key>, sorted_slots<Key>};

}  // namespace

const RankKernels RankKernels::METRICORE_LEVEL = {kFor<std::int32_t>, kFor<std::int64_t>};

}  // namespace metricore
