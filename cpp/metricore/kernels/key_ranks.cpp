#include "metricore/kernels/key_ranks.hpp"

#include "metricore/kernels/simd.hpp"

namespace metricore {
namespace {

using namespace simd;

/// Adds up, over windows, the keys below a query and those not above it.
template <class Key>
class WindowCounts {
 public:
  void scan(const Key* window, Key query) {
#pragma GCC unroll 4
    for (Slot part = 0; part < kWindow; part += kWidth) {
      const auto keys = load<Key, kWidth>(window + part);
      below_ = plus_one_where(keys < query, below_);
      not_above_ = plus_one_where(keys <= query, not_above_);
    }
  }

  Count total() const { return sum_lanes(below_ + not_above_); }

 private:
  static constexpr int kWidth = kLanes<Key> < kWindow ? kLanes<Key> : kWindow;
  Vector<Key, kWidth> below_{}, not_above_{};
};

template <class Key>
Count twice_ranks(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                  Key** unsettled) {
  // One window for every query, and no branch: a mispredicted one would wait out a cache miss.
  WindowCounts<Key> scanned;
  Slot sizes[kQueryBlock + kPadding];
  Count in_lower_bins = 0;
#pragma GCC unroll 4
  for (Count row = 0; row < count; ++row) {
    const Slot* const borders = binned.starts + bins[row];
    const Count start = borders[0];
    sizes[row] = borders[1] - borders[0];
    in_lower_bins += start;
    scanned.scan(binned.keys + start, queries[row]);
  }

  // A query for the highest key ties with the padding, so that window was wrong.
  constexpr Key highest = ~std::make_unsigned_t<Key>{0} >> 1;
  constexpr int lanes = kLanes<Slot>;
  Slot unfinished[kQueryBlock + kPadding];
  Slot* end = unfinished;
  for (Count row = 0; row < count; row += lanes) {
    std::uint64_t chosen = to_bits(load(sizes + row) > kWindow);
    for (int part = 0; part < lanes; part += kLanes<Key>) {
      chosen |= to_bits(load(queries + row + part) == highest) << part;
    }
    chosen &= (std::uint64_t{1} << min<Count>(count - row, lanes)) - 1;
    end = store_chosen(end, lane_numbers<Slot>() + static_cast<Slot>(row), chosen);
  }

  WindowCounts<Key> taken_back;
  Count in_ties = 0;
  for (const Slot* row = unfinished; row < end; ++row) {
    const Key query = queries[*row];
    const Slot start = binned.starts[bins[*row]], size = sizes[*row];
    const Key* const keys = binned.keys + start;
    if (size <= kScannedBinLimit && query != highest) {
      for (Slot done = kWindow; done < size; done += kWindow) scanned.scan(keys + done, query);
      continue;
    }
    taken_back.scan(keys, query);
    if (size > kScannedBinLimit && keys[kNoteSlot] == kOneTie) {
      in_ties += Count{size} * ((keys[0] < query) + (keys[0] <= query));
    } else {
      in_lower_bins -= start;
      *(*unsettled)++ = query;
    }
  }
  return 2 * in_lower_bins + in_ties + scanned.total() - taken_back.total();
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
