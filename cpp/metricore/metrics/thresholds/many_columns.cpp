#include "metricore/metrics/thresholds/many_columns.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "metricore/columns/private_copy.hpp"
#include "metricore/metrics/thresholds/pair_count.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/each_column.hpp"
#include "metricore/primitives/key_index.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kCellsPerTask = 65'536;

template <class LabelsOf>
std::vector<ColumnScore> score_columns(const LabelsOf& labels_of, const Matrix& scores,
                                       const std::optional<Column>& weights,
                                       const BinaryMetric& metric) {
  require_cells(scores);
  std::vector<ColumnScore> results(scores.columns());
  const ThreadPool pool(scores.rows() * scores.columns(), 8192);
  for_each_column(scores, pool, scores.rows() >= kLongColumn,
                  [&](Count j, const Column& column, int) {
                    results[j] = metric({labels_of(j), column, weights});
                  });
  return results;
}

/// Where each row goes when the rows are put in order of class, and where each class starts.
std::pair<Scratch<Count>, std::vector<Count>> order_by_class(const Column& codes, Count classes) {
  Scratch<Count> slots(codes.size());
  read_copy(codes, 0, codes.size(), slots.data());
  std::vector<Count> starts(classes + 1);
  for (const Count code : slots) {
    if (code < 0 || code >= classes) fail_on_changed_input();
    ++starts[code + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Count> next = starts;
  for (Count& slot : slots) slot = next[slot]++;
  return {std::move(slots), std::move(starts)};
}

template <class Key>
std::pair<double, double> one_vs_one_sums(const Column& codes, const Matrix& scores, Count first,
                                          Count classes, bool by_prevalence) {
  const auto order = order_by_class(codes, classes);
  const Scratch<Count>& slots = order.first;
  const std::vector<Count>& starts = order.second;
  const auto rows_of = [&](Count code) { return starts[code + 1] - starts[code]; };
  struct alignas(64) Worker {
    Scratch<Key> keys;
    KeyIndex<Key> index;
  };
  const ThreadPool pool(scores.rows() * scores.columns(), 8192);
  std::vector<Worker> workers(pool.size());
  std::vector<CompensatedSum> areas(scores.columns()), weights(scores.columns());
  for_each_column(scores, pool, false, [&](Count at, const Column& column, int worker) {
    const Count own = first + at;
    if (rows_of(own) == 0) return;
    if (rows_of(own) > kMostIndexedKeys) {
      fail("multi_class='ovo' takes up to ", kMostIndexedKeys, " rows per class. Use 'ovr'.");
    }
    Key* const keys = workers[worker].keys.at_least(column.size() + kPadding);
    for (Count begin = 0; begin < column.size(); begin += kBlockRows) {
      const Count count = std::min(kBlockRows, column.size() - begin);
      Key block[kBlockRows + kPadding];
      if (!read_keys(column, begin, count, block)) require_finite(scores), fail_on_changed_input();
      for (Count row = 0; row < count; ++row) keys[slots[begin + row]] = block[row];
    }
    KeyIndex<Key>& index = workers[worker].index;
    index.assign(keys + starts[own], rows_of(own));
    for (Count other = 0; other < classes; ++other) {
      if (other == own || rows_of(other) == 0) continue;
      const PairCount pairs{rows_of(own), rows_of(other),
                            index.twice_ranks(keys + starts[other], rows_of(other))};
      const double weight = by_prevalence ? rows_of(own) + rows_of(other) : 1;
      areas[at].add(weight * pairs.area().auc);
      weights[at].add(weight);
    }
  });
  CompensatedSum area, weight;
  for (Count own = 0; own < scores.columns(); ++own) {
    area.add(areas[own].value()), weight.add(weights[own].value());
  }
  return {area.value(), weight.value()};
}

}  // namespace

std::vector<ColumnScore> score_each_class(const Column& labels,
                                          const std::vector<std::optional<Number>>& classes,
                                          const Matrix& scores,
                                          const std::optional<Column>& weights,
                                          const BinaryMetric& metric) {
  const auto labels_of = [&](Count j) {
    return BinaryLabels{labels, classes.at(j), labels.at(0), true};
  };
  return score_columns(labels_of, scores, weights, metric);
}

std::vector<ColumnScore> score_each_label(const Matrix& indicators,
                                          const std::optional<Number>& positive, Number negative,
                                          const Matrix& scores,
                                          const std::optional<Column>& weights,
                                          const BinaryMetric& metric) {
  require_same_shape(indicators, scores);
  const auto labels_of = [&](Count j) {
    return BinaryLabels{indicators.column(j), positive, negative};
  };
  return score_columns(labels_of, scores, weights, metric);
}

std::pair<double, double> one_vs_one_sums(const Column& codes, const Matrix& scores, Count first,
                                          Count classes, bool by_prevalence) {
  require_same_length(codes, scores.column(0));
  if (first < 0 || first + scores.columns() > classes) fail("A column has no class.");
  return with_key_type(scores.type(), [&]<class Key>(Key) {
    return one_vs_one_sums<Key>(codes, scores, first, classes, by_prevalence);
  });
}

void require_unit_row_sums(const Matrix& scores, double tolerance) {
  const Count width = scores.columns(), block_rows = scores.rows_per_block();
  const auto scan = [&](Count begin, Count end) {
    Scratch<double> buffer(block_rows * width);
    BadRows bad;
    for (; begin < end; begin += block_rows) {
      const Count count = std::min(block_rows, end - begin);
      const double* cells = scores.read_rows(begin, count, buffer.data());
      for (Count row = 0; row < count; ++row, cells += width) {
        if (!(std::abs(std::reduce(cells, cells + width) - 1) <= tolerance)) bad.add(begin + row);
      }
    }
    return bad;
  };
  std::atomic<bool> any_bad = false;
  ThreadPool(scores.rows() * width)
      .run_spans(scores.rows(), ceil_div(kCellsPerTask, width), [&](Count begin, Count end, int) {
        if (scan(begin, end).count > 0) any_bad = true;
      });
  if (!any_bad) return;
  require_finite(scores);
  const BadRows bad = scan(0, scores.rows());
  throw InputError(scores.name(),
                   message("does not add up to 1 in ", bad.count, " of its rows, first in"),
                   "Pass probabilities, one column per class.", {bad.first});
}

}  // namespace metricore
