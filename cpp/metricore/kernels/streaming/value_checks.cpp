#include "metricore/kernels/streaming/value_checks.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kDoubles = kLanes<double>;

template <class Test>
inline bool all_pass(const double* values, Count count, Test test) {
  std::uint64_t passed = (1u << kDoubles) - 1;
  Count at = 0;
  for (; at + kDoubles <= count; at += kDoubles) passed &= test(load(values + at));
  if (at < count) passed &= test(load_partial(values + at, count - at, values[at]));
  return passed == (1u << kDoubles) - 1;
}

bool are_between(const double* values, Count count, double low, double high) {
  return all_pass(values, count, [=](auto v) { return bits_in_all(v >= low, v <= high); });
}

bool are_either(const double* values, Count count, double first, double second) {
  return all_pass(values, count, [=](auto v) { return bits_in_any(v == first, v == second); });
}

bool are_whole(const double* values, Count count) {
  constexpr double kNoFractions = 0x1.8p52;  // Sums near it are rounded to whole numbers.
  return all_pass(values, count, [=](Vector<double> v) {
    return to_bits((v + kNoFractions) - kNoFractions == v);
  });
}

bool add_up_to_one(const double* values, Count rows, Count columns, double tolerance) {
  const Count in_vectors = columns - columns % kDoubles;
  bool passed = true;
  for (Count row = 0; row < rows; ++row, values += columns) {
    Vector<double> sums = load_first(values + in_vectors, columns - in_vectors);
    for (Count at = 0; at < in_vectors; at += kDoubles) sums += load(values + at);
    const double sum = fold_lanes(sums, [](double a, double b) { return a + b; });
    passed &= __builtin_fabs(sum - 1) <= tolerance;
  }
  return passed;
}

constexpr ValueCheckKernels kTable = {are_between, are_either, are_whole, add_up_to_one};

}  // namespace

const ValueCheckKernels ValueCheckKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
