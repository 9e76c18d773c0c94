#pragma once

// What the files that implement groups.hpp share.

#include "metricore/primitives/groups.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

inline constexpr Count kAdjacentBatchRows = 4096;
inline constexpr Count kMostGroupPartitions = 256;  // Writing to each partition takes a cache line.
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
void Groups::scatter(const Read& read, T* scattered) const {
  const Count count = partition_of_row_.size();
  ThreadPool(count).run_spans(count, kGroupSpanRows, [&](Count first, Count end, int) {
    T* next[kMostGroupPartitions];
    for (Count partition = 0; partition < kMostGroupPartitions; ++partition) {
      next[partition] =
          scattered + scatter_starts_[first / kGroupSpanRows * kMostGroupPartitions + partition];
    }
    T buffer[kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count size = std::min(kBlockRows, end - begin);
      const auto* const values = read(begin, size, buffer);
      const std::uint8_t* const partitions = &partition_of_row_[begin];
      for (Count row = 0; row < size; ++row) {
        T* const place = next[partitions[row]]++;
        *place = values[row];
        read_ahead(place, 64);
      }
    }
  });
}

}  // namespace metricore
