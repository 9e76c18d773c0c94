#pragma once

// The CPU reads ahead by itself only while a loop keeps to one stream. Code that takes a block from
// each of several columns in turn has to prefetch, or it waits for memory at the start of every
// block.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Prefetches the cache line `bytes` past `address`. It does no harm if there is no such memory.
// Internal linkage, so that kernels may call it: see simd/vectors.hpp.
static inline void read_ahead(const void* address, Count bytes) {
  const std::uintptr_t wanted = reinterpret_cast<std::uintptr_t>(address) + bytes;
  __builtin_prefetch(reinterpret_cast<const void*>(wanted), 0, 2);
}

/// Prefetches the same place in the next block of rows.
template <class T>
static inline void read_next_block(const T* address) {
  read_ahead(address, kBlockRows * sizeof(T));
}

}  // namespace metricore
