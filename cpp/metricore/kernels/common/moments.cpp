#include "metricore/kernels/common/moments.hpp"

#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Read>
[[gnu::always_inline]] inline Doubles remainders_of(WideValues values, Read read) {
  return values.remainders ? read(values.remainders) : Doubles{};
}

template <class Read>
[[gnu::always_inline]] inline Doubles deviation_of(Deviations rows, Read read) {
  return (read(rows.values.rounded) - rows.center.rounded) +
         (remainders_of(rows.values, read) - rows.center.remainder);
}

void sum_block_deviations(Deviations rows, const double* weights, Count count, double* sums) {
  sum_weighted_rows<2>(count, weights, sums, [=](auto read) {
    const Doubles x = deviation_of(rows, read);
    return Terms<2>{{x, x * x}};
  });
}

void sum_block_products(Deviations first, Deviations second, const double* weights, Count count,
                        double* sums) {
  sum_weighted_rows<5>(count, weights, sums, [=](auto read) {
    const Doubles x = deviation_of(first, read), y = deviation_of(second, read);
    return Terms<5>{{x, x * x, y, y * y, x * y}};
  });
}

void subtract_exactly(WideValues first, WideValues second, Count count, double* rounded,
                      double* remainders) {
  for_each_row_vector(count, [=](auto read) {
    const Doubles a = read(first.rounded), b = read(second.rounded);
    const Doubles excess = remainders_of(first, read) - remainders_of(second, read);
    store(rounded + read.row, a - b);
    store(remainders + read.row, lost_in_subtraction(a, b) + excess);
  });
}

bool any_is_negative(const double* values, Count count) {
  Doubles least{};
  for_each_row_vector(count, [&](auto read) { least = min(least, read(values)); });
  return min_lane(least) < 0;
}

}  // namespace

const MomentKernels MomentKernels::METRICORE_LEVEL = {sum_block_deviations, sum_block_products,
                                                      subtract_exactly, any_is_negative};

}  // namespace metricore
