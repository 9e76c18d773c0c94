#pragma once

// Comparisons of vectors as one bit per lane, and the lanes that such bits choose.

#include "metricore/simd/vectors.hpp"

namespace metricore::simd {
namespace {

/// A native-width comparison's result as one bit per lane, lane 0 lowest.
template <class V>
inline std::uint64_t to_bits(V mask) {
  static_assert(sizeof(V) == kBytes);
  [[maybe_unused]] constexpr int size = sizeof(ElementOf<V>);
#if defined(__AVX512F__)
  if constexpr (size == 1) return _mm512_movepi8_mask((__m512i)mask);
  if constexpr (size == 4) return _mm512_movepi32_mask((__m512i)mask);
  if constexpr (size == 8) return _mm512_movepi64_mask((__m512i)mask);
#elif defined(__AVX2__)
  if constexpr (size == 1) return static_cast<std::uint32_t>(_mm256_movemask_epi8((__m256i)mask));
  if constexpr (size == 4) return static_cast<std::uint32_t>(_mm256_movemask_ps((__m256)mask));
  if constexpr (size == 8) return static_cast<std::uint32_t>(_mm256_movemask_pd((__m256d)mask));
#elif defined(__x86_64__)
  if constexpr (size == 1) return static_cast<std::uint32_t>(_mm_movemask_epi8((__m128i)mask));
  if constexpr (size == 4) return static_cast<std::uint32_t>(_mm_movemask_ps((__m128)mask));
  if constexpr (size == 8) return static_cast<std::uint32_t>(_mm_movemask_pd((__m128d)mask));
#elif defined(__aarch64__)
  if constexpr (size == 1) {
    const uint8x16_t bits = (uint8x16_t)mask & (uint8x16_t)vdupq_n_u64(0x8040201008040201);
    return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
  }
  if constexpr (size == 4) return vaddvq_u32((uint32x4_t)mask & uint32x4_t{1, 2, 4, 8});
  if constexpr (size == 8) return vaddvq_u64((uint64x2_t)mask & uint64x2_t{1, 2});
#endif
  std::uint64_t bits = 0;
  for (int lane = 0; lane < kLanesOf<V>; ++lane) bits |= std::uint64_t{mask[lane] != 0} << lane;
  return bits;
}

/// Bit i is set where lane i is in all of the masks. x86 combines them best as bits, and NEON,
/// which takes several steps to get those, as vectors.
inline std::uint64_t bits_in_all(auto... masks) {
  if constexpr (kIsNeon) return to_bits((... & masks));
  return (... & to_bits(masks));
}

/// The same where lane i is in any of them.
inline std::uint64_t bits_in_any(auto... masks) {
  if constexpr (kIsNeon) return to_bits((... | masks));
  return (... | to_bits(masks));
}

/// Bit i is set where `a[i] > b[i]`. For signed integers, in eight lanes or a native vector.
template <class V>
inline std::uint64_t greater_bits(V a, V b) {
#if defined(__AVX512F__)
  // GCC would spread the mask over a vector, and gather it again.
  if constexpr (sizeof(V) == 32) {
    return _mm256_movemask_ps((__m256)_mm256_cmpgt_epi32((__m256i)a, (__m256i)b));
  } else if constexpr (std::is_same_v<ElementOf<V>, std::int32_t>) {
    return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
  } else {
    static_assert(std::is_same_v<ElementOf<V>, std::int64_t>);
    return _mm512_cmpgt_epi64_mask((__m512i)a, (__m512i)b);
  }
#else
  return to_bits(a > b);
#endif
}

/// The reverse of `to_bits`, for lanes of T: all ones where the bit is set. Higher bits are
/// ignored.
template <class T>
inline auto from_bits(std::uint64_t bits) {
  return (splat(static_cast<T>(bits)) & splat<T>(1) << lane_numbers<T>()) != 0;
}

template <class V>
inline bool any(V mask) {
#if defined(__aarch64__)
  return ((uint64x2_t)vpmaxq_u32((uint32x4_t)mask, (uint32x4_t)mask))[0] != 0;
#else
  return to_bits(mask) != 0;
#endif
}

#if (defined(__AVX2__) && !defined(__AVX512F__)) || defined(__aarch64__)
/// For each choice of lanes, the order of parts that brings them to the front. AVX2 shuffles 8
/// words, and NEON 16 bytes.
template <int lanes>
struct PackingOrders {
  static constexpr int kParts = kBytes == 32 ? 8 : 16;
  std::uint8_t parts[1 << lanes][kParts] = {};

  constexpr PackingOrders() {
    for (int chosen = 0; chosen < 1 << lanes; ++chosen) {
      for (int part = 0, kept = 0; part < kParts; ++part) {
        if (chosen >> (part * lanes / kParts) & 1) parts[chosen][kept++] = part;
      }
    }
  }
};

template <int lanes>
constexpr PackingOrders<lanes> kPackingOrders;
#endif

/// Whether `store_chosen` moves all lanes at once. SSE2 has no shuffle that could.
constexpr bool kPacksAtOnce = kBytes > 16 || kIsNeon;

/// Writes the lanes chosen by the low bits of `chosen` to `out`, packed, and returns their end.
/// Up to a whole vector is overwritten. Lanes have 4 or 8 bytes.
template <class V>
inline ElementOf<V>* store_chosen(ElementOf<V>* out, V vector, std::uint64_t chosen) {
  constexpr int lanes = kLanesOf<V>;
  chosen &= (1u << lanes) - 1;
#if defined(__AVX512F__)
  // On Zen 4, compressing straight to memory is slow, and the zeroing form waits for the old
  // contents of its register.
  const auto bits = (__m512i)vector;
  store(out, (V)(lanes == 16 ? _mm512_mask_compress_epi32(bits, chosen, bits)
                             : _mm512_mask_compress_epi64(bits, chosen, bits)));
  return out + __builtin_popcountll(chosen);
#elif defined(__AVX2__)
  const __m128i order = _mm_loadu_si64(kPackingOrders<lanes>.parts[chosen]);
  store(out, (V)_mm256_permutevar8x32_epi32((__m256i)vector, _mm256_cvtepu8_epi32(order)));
  return out + __builtin_popcountll(chosen);
#elif defined(__aarch64__)
  store(out, (V)vqtbl1q_u8((uint8x16_t)vector, vld1q_u8(kPackingOrders<lanes>.parts[chosen])));
  // A count of bits would go through a vector register.
  static constexpr std::uint8_t kBitsSet[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  return out + (lanes == 2 ? chosen - chosen / 2 : kBitsSet[chosen]);
#else
  for (int lane = 0; lane < lanes; ++lane) {
    *out = vector[lane];
    out += chosen >> lane & 1;
  }
  return out;
#endif
}

}  // namespace
}  // namespace metricore::simd
