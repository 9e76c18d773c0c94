#include "metricore/metrics/ranking/batch_reading.hpp"

#include <cmath>
#include <numeric>

#include "metricore/columns/private_copy.hpp"
#include "metricore/kernels/ranking/list_ranks.hpp"
#include "metricore/metrics/ranking/wide_scores.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {

namespace {

/// Throws about `input` unless `values`, which were read from it, are finite and not negative.
void require_amounts(const double* values, Count count, const Matrix& input) {
  if (kernels<ListRankKernels>().least_if_finite(values, count) >= 0) return;
  require_finite(input);
  require_no_negative(input, "Remove those rows or set them to 0.");
  fail_on_changed_input();
}

const double* copy_batch(const GroupedValues& values, Count batch, Scratch<double>& buffer) {
  const double* const read = values.read(batch, buffer);
  return held_in(buffer.data(), read, values.groups().rows_in(batch));
}

}  // namespace

const double* read_scores(const GroupedValues& scores, Count batch, BatchBuffers& buffers) {
  const Matrix& input = scores.input();
  const Count count = scores.groups().rows_in(batch);
  if (is_wide_integer(input.type())) {
    const std::uint64_t* const integers = scores.read(batch, buffers.integers);
    return ordered_doubles(integers, input.type(), count, buffers.doubles);
  }
  const double* const values = copy_batch(scores, batch, buffers.doubles);
  const auto is_nan = [](double score) { return std::isnan(score); };
  if (is_nan(kernels<ListRankKernels>().least_if_finite(values, count)) &&
      std::any_of(values, values + count, is_nan)) {
    require_no_nan(input);
    fail_on_changed_input();
  }
  return values;
}

const double* read_amounts(const GroupedValues& amounts, Count batch, BatchBuffers& buffers) {
  const Matrix& input = amounts.input();
  const Count count = amounts.groups().rows_in(batch);
  const double* const values = is_wide_integer(input.type())
                                   ? nearest_doubles(amounts.read(batch, buffers.integers),
                                                     input.type(), count, buffers.doubles)
                                   : copy_batch(amounts, batch, buffers.doubles);
  require_amounts(values, count, input);
  return values;
}

std::vector<double> read_weights(const Column& weights) {
  std::vector<double> values(weights.size());
  require_amounts(read_copy(weights, 0, weights.size(), values.data()), weights.size(), weights);
  check_weights(weights, std::reduce(values.begin(), values.end()));
  return values;
}

}  // namespace metricore::ranking
