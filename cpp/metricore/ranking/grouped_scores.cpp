#include "metricore/ranking/grouped_scores.hpp"

#include <cmath>
#include <numeric>

#include "metricore/kernels/list_ranks.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/ranking/wide_scores.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {

const double* GroupedScores::read(Count batch, Buffers& buffers) const {
  const Matrix& input = values_.input();
  const Count count = groups_.rows_in(batch);
  if (is_wide_integer(input.type())) {
    const std::uint64_t* const integers = values_.read(batch, buffers.integers);
    return ordered_doubles(integers, input.type(), count, buffers.doubles);
  }
  const double* const scores = values_.read(batch, buffers.doubles);
  const auto is_nan = [](double score) { return std::isnan(score); };
  if (is_nan(kernels<ListRankKernels>().least_if_finite(scores, count)) &&
      std::any_of(scores, scores + count, is_nan)) {
    find_bad_cells(input, is_nan).refuse_any(input, "NaN", "Remove those rows or fill them in.");
    refuse_changed_input();
  }
  return scores;
}

void require_not_negative(const double* values, Count count, const Matrix& input) {
  if (kernels<ListRankKernels>().least_if_finite(values, count) >= 0) return;
  require_finite(input);
  find_bad_cells(input, [](double value) {
    return value < 0;
  }).refuse_any(input, "negative", "Remove those rows or set them to 0.");
  refuse_changed_input();
}

std::vector<double> read_weights(const Column& weights) {
  const Scratch<double> buffer(weights.size());
  const double* const values = weights.read(0, weights.size(), buffer.data());
  require_not_negative(values, weights.size(), weights);
  check_weights(weights, std::reduce(values, values + weights.size()));
  return {values, values + weights.size()};
}

}  // namespace metricore::ranking
