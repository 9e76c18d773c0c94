#include "metricore/metrics/ranking/wide_scores.hpp"

#include <algorithm>
#include <vector>

#include "metricore/kernels/common/widening.hpp"
#include "metricore/kernels/ranking/list_ranks.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

/// Replaces `rounded` with the ranks of the numbers `rounded + remainders`.
void rank_exactly(double* rounded, const double* remainders, Count count) {
  std::vector<std::pair<std::pair<double, double>, Count>> order(count);
  for (Count item = 0; item < count; ++item) {
    order[item] = {{rounded[item], remainders[item]}, item};
  }
  std::ranges::sort(order);
  for (Count place = 0, rank = 0; place < count; ++place) {
    rank += place > 0 && order[place].first != order[place - 1].first;
    rounded[order[place].second] = rank;
  }
}

struct Widened {
  double* rounded;
  const double* remainders;  // Null if there are none.
};

Widened widen(const std::uint64_t* integers, ElementType type, Count count,
              Scratch<double>& buffer) {
  double* const rounded = buffer.at_least(2 * (count + kListPadding));
  double* const remainders = rounded + count + kListPadding;
  const bool is_exact = kernels<WideningKernels>().from_integers(integers, !is_unsigned(type),
                                                                 count, rounded, remainders);
  return {rounded, is_exact ? nullptr : remainders};
}

}  // namespace

const double* nearest_doubles(const std::uint64_t* integers, ElementType type, Count count,
                              Scratch<double>& buffer) {
  return widen(integers, type, count, buffer).rounded;
}

const double* ordered_doubles(const std::uint64_t* integers, ElementType type, Count count,
                              Scratch<double>& buffer) {
  const auto [rounded, remainders] = widen(integers, type, count, buffer);
  if (remainders) rank_exactly(rounded, remainders, count);
  return rounded;
}

}  // namespace metricore::ranking
