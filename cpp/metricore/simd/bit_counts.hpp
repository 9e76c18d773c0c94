#pragma once

// The number of bits set in parts of a vector. Only NEON has an instruction for it.

#include "metricore/simd/vectors.hpp"

namespace metricore::simd {
namespace {

/// The number of bits set in every 16.
inline Vector<std::uint64_t> count_in_quarters(Vector<std::uint64_t> bits) {
#if defined(__aarch64__)
  return (Vector<std::uint64_t>)vpaddlq_u8(vcntq_u8((uint8x16_t)bits));
#else
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
  return (bits + (bits >> 8)) & 0x00ff00ff00ff00ff;
#endif
}

/// The number of bits set in each lane, whose upper half must be zero.
inline Vector<std::uint32_t> count_low_bits(Vector<std::uint32_t> bits) {
  if constexpr (kIsNeon) return as<std::uint32_t>(count_in_quarters(as<std::uint64_t>(bits)));
  bits -= bits >> 1 & 0x5555;
  bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
  bits = (bits + (bits >> 4)) & 0x0f0f;
  return (bits + (bits >> 8)) & 0x1f;
}

}  // namespace
}  // namespace metricore::simd
