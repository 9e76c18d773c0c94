#include "metricore/kernels/border_sides.hpp"

#include "metricore/kernels/simd.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class T>
void compare(const T* values, Count count, T border, std::uint64_t* is_above,
             std::uint64_t* is_below) {
  for (Count row = 0; row < count; row += 64) {
    std::uint64_t above = 0, below = 0;
#pragma GCC unroll 16
    for (int bit = 0; bit < 64; bit += kLanes<T>) {
      const auto vector = load(values + row + bit);
      above |= to_bits(vector > border) << bit;
      below |= to_bits(vector < border) << bit;
    }
    is_above[row / 64] = above;
    is_below[row / 64] = below;
  }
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

constexpr BorderKernels kTable = {{compare<float>},
                                  {compare<double>},
                                  {compare<std::int64_t>},
                                  {compare<std::uint64_t>},
                                  compensated_sum};

}  // namespace

const BorderKernels BorderKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
