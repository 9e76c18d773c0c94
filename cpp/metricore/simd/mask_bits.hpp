#pragma once

// The comparisons of several vectors as one word of bits.

#include "metricore/simd/masks.hpp"

namespace metricore::simd {
namespace {

/// Collects a bit for each of 8 or 64 values of type T. Bits that are never set are zero.
template <class T, int count = 64>
class MaskBits {
  static_assert(count == 64 || (count == 8 && sizeof(T) >= 4));

#if defined(__aarch64__)
  // It takes NEON three or four steps to turn a mask into bits, and one to narrow two masks into
  // one. So the masks are kept, and narrowed until few are left.
 public:
  void set(Count first, auto... masks) { masks_[first / kLanes<T>] = (uint8x16_t)(... | masks); }
  void set_greater(Count first, auto a, auto b) { set(first, a > b); }

  [[gnu::always_inline]] std::uint64_t word() const {
    if constexpr (count == 8) {
      const auto mask = (uint16x8_t)narrowed<sizeof(T) / 2>(0);
      return vaddvq_u16(mask & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
    } else {
      constexpr int step = sizeof(T);
      const auto bit = (uint8x16_t)vdupq_n_u64(0x8040201008040201);
      const uint8x16_t low = vpaddq_u8(narrowed<step>(0) & bit, narrowed<step>(step) & bit);
      const uint8x16_t high =
          vpaddq_u8(narrowed<step>(2 * step) & bit, narrowed<step>(3 * step) & bit);
      const uint8x16_t nibbles = vpaddq_u8(low, high);
      return ((uint64x2_t)vpaddq_u8(nibbles, nibbles))[0];
    }
  }

 private:
  template <int vectors>
  [[gnu::always_inline]] uint8x16_t narrowed(int first) const {
    if constexpr (vectors == 1) {
      return masks_[first];
    } else {
      return vuzp1q_u8(narrowed<vectors / 2>(first), narrowed<vectors / 2>(first + vectors / 2));
    }
  }

  uint8x16_t masks_[count / kLanes<T>] = {};
#else
 public:
  /// Sets the bits from `first` on, a multiple of the lanes, where any of the masks holds.
  void set(Count first, auto... masks) {
    // Without a name for each step, GCC would put all of them off, and spill the masks.
    const std::uint64_t so_far = word_ | bits_in_any(masks...) << first;
    word_ = so_far;
  }

  /// The same for `a > b`, as `greater_bits` takes them.
  void set_greater(Count first, auto a, auto b) { word_ |= greater_bits(a, b) << first; }

  std::uint64_t word() const { return word_; }

 private:
  std::conditional_t<count == 8, std::uint32_t, std::uint64_t> word_ = 0;
#endif
};

}  // namespace
}  // namespace metricore::simd
