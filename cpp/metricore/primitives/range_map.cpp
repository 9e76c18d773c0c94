#include "metricore/primitives/range_map.hpp"

#include "metricore/primitives/key_sorter.hpp"

namespace metricore {
namespace {

// Each piece costs every key a comparison, and each range costs the scatter a line of the cache.
constexpr Count kMostPieces = 24;
constexpr Count kMostRangesPerQuantile = 6;
// A tie of one in so many keys has a range to itself.
constexpr Count kMostLargeTies = 32;

constexpr Count kTicketBlock = 1024;

// A row's ticket is its range, and below that its place in the range.
constexpr int kPlaceBits = 18;
constexpr Slot kPlaceMask = (1 << kPlaceBits) - 1;

}  // namespace

template <class Key>
RangeMap<Key>::RangeMap(std::vector<Key> sample, Count wanted) {
  static_assert(kMostRangesPerQuantile * kMostWantedRanges + 2 * kMostPieces <
                1 << KeyPiece<Key>::kRangeBits);
  const Count sampled = std::ssize(sample);
  sample.resize(sampled + kPadding);
  KeySorter<Key> sorter;
  const Key* const sorted = sorter.sort(sample.data(), sampled).keys;
  std::vector<Key> quantiles;
  do {
    quantiles.resize(wanted);
    for (Count i = 0; i < wanted; ++i) quantiles[i] = sorted[(2 * i + 1) * sampled / (2 * wanted)];
    wanted /= 2;
  } while (!fit_pieces(quantiles));
}

template <class Key>
bool RangeMap<Key>::fit_pieces(std::span<const Key> quantiles) {
  pieces_.clear();
  large_ties_.clear();
  tied_share_ = 0;
  lowest_.assign(1, KeyInterval<Key>::all().lowest);
  const Count count = std::ssize(quantiles);
  const Count large_tie = std::max<Count>(2, count / kMostLargeTies);
  const auto between = [&](Count from, Count to) {
    return KeyInterval<Key>{quantiles[from], quantiles[to]};
  };
  const auto starts_large_tie = [&](Count at) {
    return at + large_tie <= count && between(at, at + large_tie - 1).is_one_key();
  };
  for (Count first = 0, last; first < count; first = last + 1) {
    if (std::ssize(pieces_) == kMostPieces) return false;
    // The longest piece that needs few ranges, each as wide as the narrowest step in it.
    last = std::ranges::upper_bound(quantiles, quantiles[first]) - quantiles.begin() - 1;
    int shift = 0, narrowest = 8 * sizeof(Key) - 1;
    const bool is_tie = starts_large_tie(first);
    if (is_tie) {
      large_ties_.push_back(ranges());
      tied_share_ += static_cast<double>(last + 1 - first) / static_cast<double>(count);
    }
    for (Count next = last + 1; !is_tie && next < count && !starts_large_tie(next); ++next) {
      if (const std::uint64_t step = between(next - 1, next).width()) {
        narrowest = std::min<int>(narrowest, std::bit_width(step - 1));
      }
      const std::uint64_t needed = between(first, next).width() >> narrowest;
      if (needed <= std::uint64_t(kMostRangesPerQuantile * (next - first))) {
        last = next, shift = narrowest;
      }
    }
    add_piece(between(first, last), shift,
              last + 1 < count ? quantiles[last + 1] - 1 : KeyInterval<Key>::all().highest);
  }
  return true;
}

template <class Key>
void RangeMap<Key>::add_piece(KeyInterval<Key> covered, int shift, Key highest) {
  // One range more than the quantiles reach, if there is room, for the keys up to the next piece.
  const std::uint64_t room = KeyInterval<Key>{covered.lowest, highest}.width() >> shift;
  const std::uint64_t further = std::min((covered.width() >> shift) + 1, room);
  const auto layout =
      (ranges() << KeyPiece<Key>::kRangeBits | further) << KeyPiece<Key>::kShiftBits | shift;
  pieces_.push_back({covered.lowest, static_cast<std::uint32_t>(layout)});
  for (std::uint64_t range = 0; range <= further; ++range) {
    lowest_.push_back(static_cast<Key>(covered.lowest + (range << shift)));
  }
}

template <class Key>
KeyInterval<Key> RangeMap<Key>::interval(Count range) const {
  if (range + 1 == ranges()) return {lowest_[range], KeyInterval<Key>::all().highest};
  return {lowest_[range], static_cast<Key>(lowest_[range + 1] - 1)};
}

template <class Key>
void RangeMap<Key>::assign(const Key* keys, const std::uint64_t* bits, Count count,
                           Slot* ranges) const {
  const KeyRangeKernelsFor<Key>& table = kernels<KeyRangeKernels>();
  table.assign(pieces_.data(), std::ssize(pieces_), keys, bits, count, ranges);
}

template <class Key>
void RangeMap<Key>::scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders,
                            Scratch<Slot>& ticket_scratch) const {
  static_assert(kMostKeysPerCall <= kPlaceMask + 1);
  Slot* const tickets = ticket_scratch.at_least(count + ranges() + 2 * kPadding);
  Slot* const next_ticket = tickets + count + kPadding;
  for (Count range = 0; range < ranges(); ++range) next_ticket[range] = range << kPlaceBits;
  for (Count begin = 0; begin < count; begin += kTicketBlock) {
    const Count end = std::min(count, begin + kTicketBlock);
    assign(rows.keys + begin, nullptr, end - begin, tickets + begin);
    for (Count line = begin; line < end; line += 16) {
      // The scattered writes below would wait for each line of `out` in turn.
      for (Count part = 0; part < 16; part += 64 / sizeof(Key)) {
        __builtin_prefetch(out.keys + first + line + part, 1, 2);
      }
      __builtin_prefetch(out.payloads + first + line, 1, 2);
      __builtin_prefetch(out.payloads + first + line + 8, 1, 2);
      const auto issue = [=](Count row) { tickets[row] = next_ticket[tickets[row]]++; };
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
  for (Count range = 0; range < ranges(); ++range) {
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
  scatter(rows.payloads, out.payloads);
}

template class RangeMap<std::int32_t>;
template class RangeMap<std::int64_t>;

}  // namespace metricore
