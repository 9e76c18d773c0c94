#include "metricore/kernels/key_ranks.hpp"

#include "metricore/kernels/simd.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
constexpr Key kHighestKey = ~std::make_unsigned_t<Key>{0} >> 1;

/// A query for the highest key would tie with the padding, so a block that has one must look out.
template <bool has_highest, class Key>
Count scan_bins(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                Key** unsettled) {
  constexpr int lanes = kLanes<Key> < kWindow ? kLanes<Key> : kWindow;
  Vector<Key, lanes> below{}, not_above{};
  Count sum = 0, in_lower_bins = 0;
  const auto scan_window = [&](const Key* window, Vector<Key, lanes> query) {
#pragma GCC unroll 4
    for (Slot part = 0; part < kWindow; part += lanes) {
      const auto keys = load<Key, lanes>(window + part);
      below = plus_one_where(keys < query, below);
      not_above = plus_one_where(keys <= query, not_above);
    }
  };
  for (Count row = 0; row < count; ++row) {
    const auto query = splat<Key, lanes>(queries[row]);
    const Slot* const borders = binned.starts + bins[row];
    const Slot start = borders[0], size = borders[1] - start;
    const Key* const keys = binned.keys + start;
    const bool is_highest = has_highest && query[0] == kHighestKey<Key>;
    if (size > kWindow || is_highest) [[unlikely]] {
      if (size > kScannedBinLimit && keys[kNoteSlot] == kOneTie) {
        sum += 2 * Count{start} + Count{size} * ((keys[0] < query[0]) + (keys[0] <= query[0]));
        continue;
      }
      if (size > kScannedBinLimit || is_highest) {
        store<Vector<Key, lanes>>((*unsettled)++, query);
        continue;
      }
      for (Slot done = kWindow; done < size; done += kWindow) scan_window(keys + done, query);
    }
    scan_window(keys, query);
    in_lower_bins += start;
  }
  return sum + 2 * in_lower_bins + sum_lanes(below + not_above);
}

template <class Key>
Count twice_ranks(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                  Key** unsettled) {
  Vector<Key> highest{};
  for (Count row = 0; row < count; row += kLanes<Key>) highest = max(highest, load(queries + row));
  return any(highest == kHighestKey<Key>)
             ? scan_bins<true>(binned, queries, bins, count, unsettled)
             : scan_bins<false>(binned, queries, bins, count, unsettled);
}

template <class Key>
Count set_aside(const Key* keys, Count count, Key lowest, Key highest, Key* inside, Key* outside) {
  Key* end = inside;
  for (Count row = 0; row < count; row += kLanes<Key>) {
    const Vector<Key> values = load(keys + row);
    const std::uint64_t real = (std::uint64_t{1} << min<Count>(count - row, kLanes<Key>)) - 1;
    const std::uint64_t is_inside = to_bits(values >= lowest) & to_bits(values <= highest);
    end = store_chosen(end, values, is_inside & real);
    outside = store_chosen(outside, values, ~is_inside);
  }
  return end - inside;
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
constexpr RankKernelsFor<Key> kFor = {twice_ranks<Key>, set_aside<Key>, sorted_slots<Key>};

}  // namespace

const RankKernels RankKernels::METRICORE_LEVEL = {kFor<std::int32_t>, kFor<std::int64_t>};

}  // namespace metricore
