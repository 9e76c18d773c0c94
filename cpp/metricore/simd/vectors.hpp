#pragma once

// Vectors of the native width, for kernels only.
//
// Every .cpp file under kernels/ is compiled once per CPU level, and defines its table of functions
// under that level's name: `const Table Table::METRICORE_LEVEL = {...}`. Callers reach the right
// one through `kernels<Table>()`.
//
// The linker keeps just one copy of an inline function, and might keep the AVX-512 one for all
// callers. So a kernel file calls nothing that is inline with external linkage, which rules out
// most of the standard library, and keeps its own functions in an unnamed namespace.
//
// Arithmetic, comparisons and `?:` come from the compiler's vector extensions. Intrinsics appear in
// this folder alone.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "metricore/runtime/counts.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace metricore::simd {
namespace {

#if defined(__AVX512F__)
constexpr int kBytes = 64;
#elif defined(__AVX2__)
constexpr int kBytes = 32;
#else
constexpr int kBytes = 16;
#endif

#if defined(__aarch64__)
constexpr bool kIsNeon = true;
#else
constexpr bool kIsNeon = false;
#endif

template <class T, int lanes>
struct VectorType {
  typedef T type __attribute__((vector_size(lanes * sizeof(T))));
};

template <class T>
constexpr int kLanes = kBytes / sizeof(T);

template <class T, int lanes = kLanes<T>>
using Vector = typename VectorType<T, lanes>::type;

template <class V>
using ElementOf = std::remove_cvref_t<decltype(V{}[0])>;

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(ElementOf<V>);

/// The same bits, seen as lanes of another type.
template <class T, class V>
inline auto as(V vector) {
  return (Vector<T, sizeof(V) / sizeof(T)>)vector;
}

/// The same values, converted lane by lane.
template <class T, class V>
inline auto convert(V vector) {
  return __builtin_convertvector(vector, Vector<T, kLanesOf<V>>);
}

template <class T, int lanes = kLanes<T>>
inline Vector<T, lanes> splat(T value) {
  return value - Vector<T, lanes>{};  // Subtracting zero keeps the sign of -0.0.
}

template <class T, int lanes = kLanes<T>>
inline Vector<T, lanes> load(const T* address) {
  Vector<T, lanes> vector;
  __builtin_memcpy(&vector, address, sizeof vector);
  return vector;
}

/// The first `count` lanes from memory, and `filler` in the rest.
template <class T, int lanes = kLanes<T>>
inline Vector<T, lanes> load_partial(const T* address, Count count, T filler) {
  T values[lanes];
  for (int lane = 0; lane < lanes; ++lane) values[lane] = lane < count ? address[lane] : filler;
  return load<T, lanes>(values);
}

/// The same for fewer doubles than a vector holds, and zeros in the rest. It takes no branch.
inline Vector<double> load_first(const double* address, Count count) {
#if defined(__AVX512F__)
  return _mm512_maskz_loadu_pd((1u << count) - 1, address);
#elif defined(__AVX2__)
  return _mm256_maskload_pd(address, (__m256i)(Vector<std::int64_t>{0, 1, 2, 3} < count));
#else
  return load_partial(address, count, 0.0);
#endif
}

/// A native vector of 64-bit integers, from integers of 32 or 64 bits.
template <class T>
inline Vector<std::int64_t> load_widened(const T* address) {
  const auto narrow = load<T, kLanes<std::int64_t>>(address);
  // GCC would widen in halves, and join them.
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) {
    return (Vector<std::int64_t>)_mm512_maskz_cvtepi32_epi64(0xff, (__m256i)narrow);
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(T) == 4) return (Vector<std::int64_t>)_mm256_cvtepi32_epi64((__m128i)narrow);
#endif
  return convert<std::int64_t>(narrow);
}

/// A native vector of 32-bit integers, from those of 16 bits.
inline Vector<std::uint32_t> load_widened(const std::uint16_t* address) {
  const auto narrow = load<std::uint16_t, kLanes<std::uint32_t>>(address);
#if defined(__AVX512F__)
  return (Vector<std::uint32_t>)_mm512_maskz_cvtepu16_epi32(0xffff, (__m256i)narrow);
#elif defined(__AVX2__)
  return (Vector<std::uint32_t>)_mm256_cvtepu16_epi32((__m128i)narrow);
#else
  return convert<std::uint32_t>(narrow);
#endif
}

/// Keeps the compiler from turning the loop around it into vector code.
template <class T>
inline T as_scalar(T value) {
  asm("" : "+r"(value));
  return value;
}

template <class V>
inline void store(ElementOf<V>* address, V vector) {
  __builtin_memcpy(address, &vector, sizeof vector);
}

/// 0, 1, 2, ...
template <class T, int lanes = kLanes<T>>
inline Vector<T, lanes> lane_numbers() {
  Vector<T, lanes> numbers{};
  for (int lane = 0; lane < lanes; ++lane) numbers[lane] = static_cast<T>(lane);
  return numbers;
}

// For scalars as well as vectors.
template <class V>
inline V min(V a, V b) {
  return b < a ? b : a;
}

template <class V>
inline V max(V a, V b) {
  return a < b ? b : a;
}

template <class V, class Combine>
inline ElementOf<V> fold_lanes(V vector, Combine combine) {
  ElementOf<V> result = vector[0];
  for (int lane = 1; lane < kLanesOf<V>; ++lane) result = combine(result, vector[lane]);
  return result;
}

template <class V>
inline ElementOf<V> min_lane(V vector) {
  return fold_lanes(vector, min<ElementOf<V>>);
}

template <class V>
inline ElementOf<V> max_lane(V vector) {
  return fold_lanes(vector, max<ElementOf<V>>);
}

/// For integers. The width would change the rounding of floats: see lane_sums.hpp.
template <class V>
inline Count sum_lanes(V vector) {
  static_assert(std::is_integral_v<ElementOf<V>>);
  Count sum = 0;
  for (int lane = 0; lane < kLanesOf<V>; ++lane) sum += vector[lane];
  return sum;
}

/// Lane i is lane i - `distance` of `vector`, or zero.
template <int distance, class V>
inline V shift_lanes_up(V vector) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(vector, V{},
                                   (lane < distance ? kLanesOf<V> : lane - distance)...);
  }(std::make_integer_sequence<int, kLanesOf<V>>{});
}

template <class V>
inline V splat_last(V vector) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(vector, vector, (lane * 0 + kLanesOf<V> - 1)...);
  }(std::make_integer_sequence<int, kLanesOf<V>>{});
}

/// Lane i is the sum of lanes 0 to i. For integers, as `sum_lanes` is.
template <int distance = 1, class V>
inline V running_sums(V vector) {
  if constexpr (distance >= kLanesOf<V>) {
    return vector;
  } else {
    return running_sums<2 * distance>(vector + shift_lanes_up<distance>(vector));
  }
}

/// One instruction at every level: a masked addition, or subtracting the all-ones lanes.
template <class Mask, class V>
inline V plus_one_where(Mask mask, V counts) {
  if constexpr (kBytes == 64) return mask ? counts + 1 : counts;
  return counts - mask;
}

inline Vector<double> sqrt(Vector<double> vector) {
  for (int lane = 0; lane < kLanes<double>; ++lane) vector[lane] = __builtin_sqrt(vector[lane]);
  return vector;
}

inline Vector<double> abs(Vector<double> vector) {
  return as<double>(as<std::int64_t>(vector) & INT64_MAX);
}

}  // namespace
}  // namespace metricore::simd
