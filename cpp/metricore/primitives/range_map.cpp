#include "metricore/primitives/range_map.hpp"

namespace metricore {
namespace {

constexpr Count kCellsPerRange = 24;
constexpr Count kCellBlock = 1024;

// A row's ticket is its range, and below that its place in the range.
constexpr int kPlaceBits = 18;
constexpr Slot kPlaceMask = (1 << kPlaceBits) - 1;

/// A few outliers must not stretch the cells of all other keys.
template <class Key>
KeyExtent<Key> extent_without_outliers(std::span<Key> sample, Count outliers) {
  std::nth_element(sample.begin(), sample.begin() + outliers, sample.end());
  std::nth_element(sample.begin() + outliers, sample.end() - outliers - 1, sample.end());
  return bin_kernels<Key>().extent(sample.data() + outliers, std::ssize(sample) - 2 * outliers);
}

/// Nor must a larger number of them, if the others lie in a much narrower band.
template <class Key>
KeyExtent<Key> extent_for_cells(std::span<Key> sample, Count outliers) {
  KeyExtent<Key> extent = extent_without_outliers(sample, outliers);
  const KeyExtent<Key> core = extent_without_outliers(sample, std::ssize(sample) / 16);
  const __int128 margin = 4 * (__int128{core.highest} - core.lowest);
  if (margin > 0) {
    extent.lowest = static_cast<Key>(std::max<__int128>(extent.lowest, core.lowest - margin));
    extent.highest = static_cast<Key>(std::min<__int128>(extent.highest, core.highest + margin));
  }
  return extent;
}

}  // namespace

template <class Key>
RangeMap<Key>::RangeMap(std::span<Key> sample, Count wanted) {
  const Count share = ceil_div(std::ssize(sample), wanted);
  cells_ = fit_bins(extent_for_cells(sample, share / 4), wanted * kCellsPerRange);
  std::vector<Slot> sampled(cells_.count);
  for (const Key key : sample) ++sampled[bin_of<std::make_unsigned_t<Key>>(cells_, key)];

  range_of_cell_.resize(cells_.count);
  Count in_range = 0;
  for (Slot cell = 0; cell < cells_.count; ++cell) {
    // A cell that holds a whole range's share of the sample gets its own range: it may be one large
    // tie.
    if (cell > 0 && (in_range >= share || sampled[cell] >= share)) ++ranges_, in_range = 0;
    in_range += sampled[cell];
    range_of_cell_[cell] = static_cast<std::uint16_t>(ranges_);
  }
  ++ranges_;
}

template <class Key>
void RangeMap<Key>::scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders,
                            Scratch<Slot>& ticket_scratch) const {
  static_assert(kMostKeysPerCall <= kPlaceMask + 1);
  Slot* const tickets = ticket_scratch.at_least(count + ranges_ + 2 * kPadding);
  Slot* const next_ticket = tickets + count + kPadding;
  for (Count range = 0; range < ranges_; ++range) next_ticket[range] = range << kPlaceBits;
  const std::uint16_t* const range_of_cell = range_of_cell_.data();
  for (Count begin = 0; begin < count; begin += kCellBlock) {
    const Count end = std::min(count, begin + kCellBlock);
    bin_kernels<Key>().assign(cells_, rows.keys + begin, end - begin, tickets + begin);
    for (Count line = begin; line < end; line += 16) {
      // The scattered writes below would wait for each line of `out` in turn.
      for (Count part = 0; part < 16; part += 64 / sizeof(Key)) {
        __builtin_prefetch(out.keys + first + line + part, 1, 2);
      }
      if (out.weights) {
        __builtin_prefetch(out.weights + first + line, 1, 2);
        __builtin_prefetch(out.weights + first + line + 8, 1, 2);
      }
      const auto issue = [=](Count row) {
        tickets[row] = next_ticket[range_of_cell[tickets[row]]]++;
      };
      if (line + 16 <= end) {
#pragma GCC unroll 16
        for (Count row = 0; row < 16; ++row) issue(line + row);
      } else {
        for (Count row = line; row < end; ++row) issue(row);
      }
    }
  }

  // What to add to a ticket to get its slot.
  Slot* const offset = next_ticket;
  borders[0] = first;
  for (Count range = 0; range < ranges_; ++range) {
    const Slot first_ticket = range << kPlaceBits;
    borders[range + 1] = borders[range] + (next_ticket[range] - first_ticket);
    offset[range] = borders[range] - first_ticket;
  }
  const auto scatter = [=](const auto* __restrict values, auto* __restrict scattered) {
#pragma GCC unroll 4
    for (Count row = 0; row < count; ++row) {
      scattered[tickets[row] + offset[tickets[row] >> kPlaceBits]] = values[row];
    }
  };
  scatter(rows.keys, out.keys);
  if (out.weights) scatter(rows.weights, out.weights);
}

template class RangeMap<std::int32_t>;
template class RangeMap<std::int64_t>;

}  // namespace metricore
