#include "metricore/kernels/thresholds/row_blocks.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

/// Calls `step(row, vector)` over input that is not padded. Spare lanes are zero.
template <class T, class Step>
inline void for_each_vector(const T* values, Count count, Step step) {
  constexpr Count bytes_ahead = 1024 * sizeof(T);
  Count row = 0;
#pragma GCC unroll 2
  for (; row + kLanes<T> <= count; row += kLanes<T>) {
    read_ahead(values + row, bytes_ahead);
    step(row, load(values + row));
  }
  if (row < count) step(row, load_partial(values + row, count - row, T{}));
}

template <class Key>
bool from_floats(const FloatOfKey<Key>* scores, Count count, Key* keys) {
  constexpr Key magnitude_bits = ~std::make_unsigned_t<Key>{0} >> 1;
  constexpr Key infinity = __builtin_bit_cast(Key, FloatOfKey<Key>{__builtin_inff()});
  Vector<Key> largest{};
  for_each_vector(scores, count, [&](Count row, auto values) {
    const Vector<Key> bits = as<Key>(values), magnitude = bits & magnitude_bits;
    largest = max(largest, magnitude);
    store(keys + row, bits < 0 ? magnitude : -magnitude);
  });
  return !any(largest >= infinity);
}

template <class Key>
void from_integers(const Key* scores, Count count, Key flip, Key* keys) {
  for_each_vector(scores, count, [&](Count row, auto values) { store(keys + row, values ^ flip); });
}

template <class T>
Count choose(const T* values, const std::uint64_t* bits, Count count, T* out) {
  T* end = out;
  Count row = 0;
  for (; row + 64 <= count; row += 64) {
    const std::uint64_t word = bits[row / 64];
#pragma GCC unroll 16
    for (int bit = 0; bit < 64; bit += kLanes<T>) {
      end = store_chosen(end, load(values + row + bit), word >> bit);
    }
  }
  if (row < count) {
    const std::uint64_t word = bits[row / 64] & ((std::uint64_t{1} << (count - row)) - 1);
    for_each_vector(values + row, count - row,
                    [&](Count bit, auto vector) { end = store_chosen(end, vector, word >> bit); });
  }
  return end - out;
}

WeightFlags inspect_weights(const double* weights, Count count, std::uint64_t* nonzero) {
  Vector<std::int64_t> finite = ~Vector<std::int64_t>{}, negative{};
  for (Count first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
    for_each_vector(weights + first, min<Count>(64, count - first), [&](Count bit, auto values) {
      finite &= abs(values) < __builtin_inf();
      negative |= values < 0;
      word |= to_bits(values != 0) << bit;
    });
    nonzero[first / 64] = word;
  }
  return {!any(~finite), any(negative)};
}

constexpr BlockKernels kTable = {{from_floats<std::int32_t>, from_integers<std::int32_t>},
                                 {from_floats<std::int64_t>, from_integers<std::int64_t>},
                                 {choose<std::int32_t>},
                                 {choose<std::int64_t>},
                                 {choose<double>},
                                 inspect_weights};

}  // namespace

const BlockKernels BlockKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
