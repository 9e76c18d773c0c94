#include "metricore/kernels/streaming/border_sides.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class T>
void separate(const T* values, Count words, T border, BorderSide<T>& above, BorderSide<T>& below) {
  T *above_end = above.values, *below_end = below.values;
  for (Count word = 0; word < words; ++word) {
    std::uint64_t is_above = 0, is_below = 0;
#pragma GCC unroll 16
    for (int bit = 0; bit < 64; bit += kLanes<T>) {
      const auto vector = load(values + 64 * word + bit);
      const std::uint64_t higher = to_bits(vector > border), lower = to_bits(vector < border);
      above_end = store_chosen(above_end, vector, higher);
      below_end = store_chosen(below_end, vector, lower);
      is_above |= higher << bit;
      is_below |= lower << bit;
    }
    above.rows[word] = is_above;
    below.rows[word] = is_below;
  }
  above.size = above_end - above.values;
  below.size = below_end - below.values;
}

template <class V>
inline void add_with_error(V term, V& sum, V& error) {
  const V before = sum;
  sum += term;
  const V term_part = sum - before;
  error += (before - (sum - term_part)) + (term - term_part);
}

void compensated_sum(const double* values, Count count, double parts[2]) {
  constexpr int kWidth = 8;  // The same at every level, as the order of the terms must be.
  Vector<double, kWidth> sums{}, errors{};
  Count row = 0;
  for (; row + kWidth <= count; row += kWidth) {
    add_with_error(load<double, kWidth>(values + row), sums, errors);
  }
  double sum = 0, error = 0;
  for (; row < count; ++row) add_with_error(values[row], sum, error);
  for (int lane = 0; lane < kWidth; ++lane) {
    add_with_error<double>(sums[lane], sum, error);
    error += errors[lane];
  }
  parts[0] = sum, parts[1] = error;
}

constexpr BorderKernels kTable = {{separate<float>},
                                  {separate<double>},
                                  {separate<std::int64_t>},
                                  {separate<std::uint64_t>},
                                  compensated_sum};

}  // namespace

const BorderKernels BorderKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
