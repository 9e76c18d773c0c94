#pragma once

// What the files that implement groups.hpp share.

#include "metricore/primitives/groups.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/team.hpp"

namespace metricore {

inline constexpr Count kAdjacentBatchRows = 4096;
inline constexpr Count kMostGroupPiles =
    256;  // Each is a stream of writes that needs a cache line.
inline constexpr Count kGroupSpanRows = 128 * kBlockRows;

/// Calls `body(T{})` with the narrowest type that values of `type` can be moved as.
template <class Body>
void with_carrier_type(ElementType type, const Body& body) {
  if (is_floating(type)) return size_of(type) == 8 ? body(double{}) : body(float{});
  if (size_of(type) == 1) return body(std::uint8_t{});
  if (size_of(type) == 2) return body(std::uint16_t{});
  return size_of(type) == 4 ? body(std::uint32_t{}) : body(std::uint64_t{});
}

template <class T, class Read>
void Groups::deal(const Read& read, T* dealt) const {
  const Count count = pile_of_row_.size();
  Team(count).run_spans(count, kGroupSpanRows, [&](Count first, Count end, int) {
    T* next[kMostGroupPiles];
    for (Count pile = 0; pile < kMostGroupPiles; ++pile) {
      next[pile] = dealt + deal_starts_[first / kGroupSpanRows * kMostGroupPiles + pile];
    }
    T buffer[kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count size = std::min(kBlockRows, end - begin);
      const auto* const values = read(begin, size, buffer);
      const std::uint8_t* const piles = &pile_of_row_[begin];
      for (Count row = 0; row < size; ++row) {
        T* const place = next[piles[row]]++;
        *place = values[row];
        read_ahead(place, 64);
      }
    }
  });
}

}  // namespace metricore
