#include "metricore/kernels/ordering/key_ranks.hpp"

#include "metricore/simd/bit_counts.hpp"
#include "metricore/simd/mask_bits.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
constexpr int kWindowLanes = kLanes<Key> < kWindow ? kLanes<Key> : kWindow;

/// Adds up, over windows, the keys below a query and those not above it.
template <class Key>
class WindowCounts {
 public:
  void scan(const Key* window, Key query) {
#pragma GCC unroll 4
    for (Slot part = 0; part < kWindow; part += kWindowLanes<Key>) {
      const auto keys = load<Key, kWindowLanes<Key>>(window + part);
      below_ = plus_one_where(keys < query, below_);
      not_above_ = plus_one_where(keys <= query, not_above_);
    }
  }

  Count total() const { return sum_lanes(below_ + not_above_); }

 private:
  Vector<Key, kWindowLanes<Key>> below_{}, not_above_{};
};

template <class Key>
Count twice_ranks(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                  Key** unresolved) {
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
      *(*unresolved)++ = query;
    }
  }
  return 2 * in_lower_bins + in_ties + scanned.total() - taken_back.total();
}

/// How many of `count` sorted keys pass a test that only a first stretch of them can.
template <class Key, class Passes>
Slot count_leading(const Key* keys, Slot count, Passes passes) {
  if (!passes(keys[0]) || passes(keys[count - 1])) return passes(keys[0]) ? count : 0;
  Slot last_passed = 0;
  for (Slot span = count; span > 1; span -= span / 2) {
    last_passed += passes(keys[last_passed + span / 2]) ? span / 2 : 0;
  }
  return last_passed + 1;
}

/// A bit for each key of a window.
struct WindowBits {
  std::uint32_t below = 0, above = 0;
};

template <class Key>
inline WindowBits compare_window(const Key* window, Key query) {
  constexpr int lanes = kWindowLanes<Key>;
  const auto wanted = splat<Key, lanes>(query);
  MaskBits<Key, kWindow> below, above;
#pragma GCC unroll 4
  for (Slot part = 0; part < kWindow; part += lanes) {
    const auto keys = load<Key, lanes>(window + part);
    below.set_greater(part, wanted, keys);
    above.set_greater(part, keys, wanted);
  }
  return {static_cast<std::uint32_t>(below.word()), static_cast<std::uint32_t>(above.word())};
}

template <class Key>
void find_places(BinnedKeys<Key> sorted, const Key* queries, const Slot* bins, Count count,
                 Slot* begins, Slot* ends) {
  // In stages: one loop for all of it is a long chain for each query, and few overlap.
#pragma GCC unroll 8
  for (Count row = 0; row < count; ++row) begins[row] = as_scalar(sorted.starts[bins[row]]);
  std::uint16_t below[kQueryBlock + kPadding], above[kQueryBlock + kPadding];
#pragma GCC unroll 4
  for (Count row = 0; row < count; ++row) {
    const WindowBits bits = compare_window(sorted.keys + begins[row], queries[row]);
    below[row] = bits.below, above[row] = bits.above;
  }
  // The lanes past the end must not look unfinished.
  for (Count row = count; row < count + kLanes<Slot>; ++row) above[row] = 1;

  Slot unfinished[kQueryBlock + kPadding];
  Slot* end = unfinished;
  for (Count row = 0; row < count; row += kLanes<Slot>) {
    const Vector<Slot> starts = load(begins + row), higher = load_widened(above + row);
    store(begins + row, starts + count_low_bits(load_widened(below + row)));
    store(ends + row, starts + kWindow - count_low_bits(higher));
    end = store_chosen(end, lane_numbers<Slot>() + static_cast<Slot>(row), to_bits(higher == 0));
  }

  // Where no key of the window is higher, the bin may go on, or the window lies in the padding.
  for (const Slot* row = unfinished; row < end; ++row) {
    const Key query = queries[*row];
    const Slot start = sorted.starts[bins[*row]], size = sorted.starts[bins[*row] + 1] - start;
    const Key* const keys = sorted.keys + start;
    begins[*row] = ends[*row] = start;
    if (size == 0) continue;
    begins[*row] += count_leading(keys, size, [=](Key key) { return key < query; });
    ends[*row] += count_leading(keys, size, [=](Key key) { return key <= query; });
  }
}

/// Calls `take(row, ranks)` with the number of taken bins before those of a vector of queries. That
/// is the rank of a query in a free bin. One in a taken bin is listed in `caught`, with its row in
/// a word's upper half and that number in the lower. Returns the end of the list.
template <class Take>
inline Slot* pass_filter(const std::uint32_t* filter, const Slot* bins, Count count, Slot* caught,
                         Take take) {
  constexpr int lanes = kLanes<Slot>;
  // Plain loads, since gather instructions are slower on many CPUs.
  alignas(64) Slot words[kQueryBlock + kPadding];
#pragma GCC unroll 8
  for (Count row = 0; row < count; ++row) {
    words[row] = as_scalar(filter[bins[row] / kBinsPerFilterWord]);
  }
  store(words + count, Vector<Slot>{});

  Vector<Slot> rows = lane_numbers<Slot>() << 16;
  for (Count row = 0; row < count; row += lanes, rows += lanes << 16) {
    const Vector<Slot> word = load(words + row);
    // Its own bin is on top.
    const Vector<Slot> up_to_own = word << (~load(bins + row) & 15) << 16;
    const Vector<Slot> ranks = (word >> 16) + count_low_bits(up_to_own << 1 >> 16);
    take(row, ranks);
    caught = store_chosen(caught, rows | ranks,
                          greater_bits(Vector<std::int32_t>{}, as<std::int32_t>(up_to_own)));
  }
  return caught;
}

/// (Keys below the query) + (keys not above it), among the keys from `start` on.
template <class Key>
Slot search_from(FilteredKeys<Key> filtered, Slot start, Key query) {
  const Key* const keys = filtered.sorted + start;
  return count_leading(keys, filtered.count - start, [=](Key key) { return key < query; }) +
         count_leading(keys, filtered.count - start, [=](Key key) { return key <= query; });
}

template <class Key>
Count filter(FilteredKeys<Key> filtered, const Key* queries, const Slot* bins, Count count) {
  Slot caught[kQueryBlock + kPadding];
  Vector<Slot> sums{};
  const Slot* const end = pass_filter(filtered.words, bins, count, caught,
                                      [&](Count, Vector<Slot> ranks) { sums += ranks; });
  WindowCounts<Key> scanned;
  Count searched = 0;
  for (const Slot* entry = caught; entry < end; ++entry) {
    const Key query = queries[*entry >> 16];
    const Slot start = *entry & 0xffff;
    if (filtered.sorted[start + kWindow - 1] > query) [[likely]] {
      scanned.scan(filtered.sorted + start, query);
    } else {
      searched += search_from(filtered, start, query);
    }
  }
  return 2 * sum_lanes(sums) + scanned.total() + searched;
}

template <class Key>
void count_filtered(FilteredKeys<Key> filtered, const Key* queries, const Slot* bins, Count count,
                    Slot* counts) {
  alignas(64) Slot caught[kQueryBlock + kPadding], places[kQueryBlock + kPadding];
  const Slot* const end =
      pass_filter(filtered.words, bins, count, caught,
                  [&](Count row, Vector<Slot> ranks) { store(places + row, ranks + ranks); });
  for (const Slot* entry = caught; entry < end; ++entry) {
    const Key query = queries[*entry >> 16];
    const Slot start = *entry & 0xffff;
    Slot& place = places[*entry >> 16];
    if (filtered.sorted[start + kWindow - 1] > query) [[likely]] {
      const auto [below, above] = compare_window(filtered.sorted + start, query);
      // The keys are sorted, so those below come first, and those above last.
      place += __builtin_ctz(~below) + __builtin_ctz(above);
    } else {
      place += search_from(filtered, start, query);
    }
  }
#pragma GCC unroll 8
  for (Count row = 0; row < count; ++row) ++counts[places[row]];
}

template <class Key>
Count set_aside(const Key* keys, Count count, Key lowest, Key highest, Key* inside, Key* outside) {
  Key* end = inside;
  for (Count row = 0; row < count; row += kLanes<Key>) {
    const Vector<Key> values = load(keys + row);
    const std::uint64_t real = (std::uint64_t{1} << min<Count>(count - row, kLanes<Key>)) - 1;
    const std::uint64_t is_inside = bits_in_all(values >= lowest, values <= highest);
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
constexpr RankKernelsFor<Key> kFor = {twice_ranks<Key>, filter<Key>,    count_filtered<Key>,
                                      find_places<Key>, set_aside<Key>, sorted_slots<Key>};

}  // namespace

const RankKernels RankKernels::METRICORE_LEVEL = {kFor<std::int32_t>, kFor<std::int64_t>};

}  // namespace metricore
