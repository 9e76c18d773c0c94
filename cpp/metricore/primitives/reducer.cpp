#include "metricore/primitives/reducer.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

// Long enough for the prefetcher to get going, short enough to share out evenly.
constexpr Count kTaskValues = 32 * kBlockRows;

constexpr Count kDoublesPerCacheLine = 8;

}  // namespace

bool Totals::all_finite() const {
  return std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); });
}

double Totals::mean(Count term) const {
  if (weight == 0) throw CancellingWeights();
  return sums[term] / weight;
}

void check_weights(const Column& weights, double total) {
  if (!std::isfinite(total)) {
    require_finite(weights);
    fail(weights.name(), " adds up to more than float64 holds. Scale the weights down.");
  }
  if (total == 0 && find_bad_rows(weights, [](double weight) { return weight != 0; }).count == 0) {
    fail_on_zero_weights(weights);
  }
}

Reducer::Reducer(const Matrix& input, const std::optional<Column>& weights, Count block_rows)
    : rows_(input.rows()),
      block_rows_(block_rows),
      weights_(weights),
      pool_(input.rows() * input.columns()) {
  require_cells(input);
  if (weights) require_same_length(input.column(0), *weights);
  task_rows_ = block_rows * ceil_div(kTaskValues, block_rows * input.columns());
}

Totals Reducer::sum_erased(Count terms, const void* sum_block, ErasedSum call) const {
  // The sum of the weights is carried as one more term.
  const auto sum_one_block = [&](Count begin, int worker, double* sums) {
    double buffer[kBlockRows];
    const Count count = std::min(block_rows_, rows_ - begin);
    const double* weights = weights_ ? weights_->read(begin, count, buffer) : nullptr;
    call(sum_block, {begin, count, weights, worker}, sums);
    sums[terms] = weights ? kernels<PlainSumKernels>().sum(weights, nullptr, count) : count;
  };

  std::vector<double> sums(terms + 1);
  if (rows_ <= block_rows_) {
    sum_one_block(0, 0, sums.data());
  } else {
    const Count tasks = ceil_div(rows_, task_rows_);
    const Count spacing = ceil_div(terms + 1, kDoublesPerCacheLine) * kDoublesPerCacheLine;
    const Scratch<double> block_sums(workers() * spacing);
    const Scratch<CompensatedSum> task_sums(tasks * spacing);
    pool_.run_spans(rows_, task_rows_, [&](Count begin, Count end, int worker) {
      double* const of_block = &block_sums[worker * spacing];
      CompensatedSum* const of_task = &task_sums[begin / task_rows_ * spacing];
      std::fill_n(of_task, terms + 1, CompensatedSum{});
      for (; begin < end; begin += block_rows_) {
        std::fill_n(of_block, terms, 0.0);
        sum_one_block(begin, worker, of_block);
        for (Count term = 0; term <= terms; ++term) of_task[term].add(of_block[term]);
      }
    });
    for (Count task = 1; task < tasks; ++task) {
      for (Count term = 0; term <= terms; ++term) {
        task_sums[term].add(task_sums[task * spacing + term]);
      }
    }
    for (Count term = 0; term <= terms; ++term) sums[term] = task_sums[term].value();
  }

  const double weight = sums.back();
  sums.pop_back();
  if (weights_) check_weights(*weights_, weight);
  return {std::move(sums), weight};
}

}  // namespace metricore
