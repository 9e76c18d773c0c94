#include "metricore/analysis/monitoring/tallies.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/kernels/monitoring/drift.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kSpanRows = PeriodRows::kSpanRows;

// Sums are kept per stripe of spans, not per thread, so that threads change no bit.
constexpr Count kMostStripes = 64;

// 2^63 numbers below kHuge cannot overflow, nor can any finite ones times kHugeScale.
constexpr double kHuge = 0x1p960, kHugeScale = 0x1p-64;

// The same, with room for a weight of up to 2^333.
constexpr double kHugeIfWeighted = 0x1p600, kHugeScaleIfWeighted = 0x1p-424;

// A stripe's table of weights is worth clearing and adding up from this many rows per cell.
constexpr Count kRowsPerCell = 16;

/// Counters for each worker, of which the first `size` are added up in the end.
class WorkerCounts {
 public:
  WorkerCounts(const ThreadPool& pool, Count size) : size_(size), counts_(pool.size()) {}

  Count* of(int worker, Count spare = 0) {
    counts_[worker].resize(size_ + spare);
    return counts_[worker].data();
  }

  std::vector<Count> total() const {
    std::vector<Count> total(size_);
    for (const std::vector<Count>& own : counts_) {
      for (Count at = 0; !own.empty() && at < size_; ++at) total[at] += own[at];
    }
    return total;
  }

 private:
  Count size_;
  std::vector<std::vector<Count>> counts_;
};

/// A span's values in their places: a pointer into the input, or into `buffer`.
template <class T>
const T* read_placed(const PeriodRows& rows, Count span, const Column& column, T* buffer) {
  const Count begin = span * kSpanRows, count = std::min(kSpanRows, rows.size() - begin);
  const std::uint16_t* const places = rows.places(span);
  if (!places) return column.read(begin, count, buffer);
  T block_buffer[kBlockRows];
  for (Count done = 0; done < count; done += kBlockRows) {
    const Count size = std::min(kBlockRows, count - done);
    const T* const block = column.read(begin + done, size, block_buffer);
#pragma GCC unroll 4
    for (Count row = 0; row < size; ++row) buffer[places[done + row]] = block[row];
  }
  return buffer;
}

template <class T>
Count keep_present(const T* values, const std::uint8_t* flags, Count count, T* kept) {
  Count size = 0;
  for (Count row = 0; row < count; ++row) {
    kept[size] = values[row];
    size += flags[row] != 0;
  }
  return size;
}

template <class T>
NumberSummary summarize(const RunKernels<T>& kernel, const T* values, Count count) {
  RunSummary<T> run;
  kernel.summarize(values, count, 1, &run);
  NumberSummary summary{run.present, run.low, run.high, {}, {}};
  const bool is_huge = run.low < -kHuge || run.high > kHuge;
  if (is_huge) kernel.summarize(values, count, kHugeScale, &run);
  CompensatedSum& sum = is_huge ? summary.huge_sum : summary.sum;
  double lost = 0;
  for (int lane = 0; lane < kSummaryLanes; ++lane) {
    sum.add(run.sums[lane]);
    lost += run.lost[lane];
  }
  if (std::isfinite(lost)) sum.add(lost);
  return summary;
}

template <class T>
std::vector<Count> tally_as(const PeriodRows& rows, const Column& values,
                            const std::optional<Column>& present, const Column& edge_column,
                            std::vector<NumberSummary>& summaries) {
  const RunKernels<T>& kernel = kernels<DriftKernels>();
  const Count edge_count = edge_column.size(), periods = rows.periods();
  std::vector<T> edge_buffer(edge_count);
  const T* const edges = edge_column.read(0, edge_count, edge_buffer.data());

  const ThreadPool pool(rows.size());
  const Count stripes = std::min(kMostStripes, rows.spans());
  std::vector<NumberSummary> of_stripes(stripes * periods);
  WorkerCounts counts(pool, periods * (1 + edge_count));
  const Scratch<T> value_buffers(pool.size() * kSpanRows);
  const Scratch<std::uint8_t> flag_buffers(pool.size() * kSpanRows);

  const auto tally_span = [&](Count span, Count stripe, int worker) {
    T* const buffer = &value_buffers[worker * kSpanRows];
    const T* const placed = read_placed(rows, span, values, buffer);
    const std::uint8_t* const flags =
        present ? read_placed(rows, span, *present, &flag_buffers[worker * kSpanRows]) : nullptr;
    for (const auto [period, first, size] : rows.runs(span)) {
      const T* const run = flags ? buffer + first : placed + first;
      const Count count =
          flags ? keep_present(placed + first, flags + first, size, buffer + first) : size;
      if (count == 0) continue;
      const NumberSummary summary = summarize(kernel, run, count);
      of_stripes[stripe * periods + period].add(summary);
      Count* const of_period = counts.of(worker) + period * (1 + edge_count);
      of_period[0] += summary.present;
      kernel.count_above(run, count, edges, edge_count, of_period + 1);
    }
  };
  pool.run(stripes, [&](Count stripe, int worker) {
    const Count end = rows.spans() * (stripe + 1) / stripes;
    for (Count span = rows.spans() * stripe / stripes; span < end; ++span) {
      tally_span(span, stripe, worker);
    }
  });

  summaries.resize(std::max<Count>(periods, std::ssize(summaries)));
  for (Count at = 0; at < stripes * periods; ++at) summaries[at % periods].add(of_stripes[at]);
  return counts.total();
}

/// `read_block(begin, count, slots, buffer)` writes the rows' slots, and returns their values or
/// null.
template <class T, class ReadBlock>
std::vector<WeightTotals> weigh_slots(const PeriodRows& rows, const Column& weights, Count width,
                                      const ReadBlock& read_block) {
  rows.require_same_rows(weights, {});
  const Count cells = rows.periods() * width, blocks = ceil_div(rows.size(), kBlockRows);
  const Count stripe_rows = std::max(kSpanRows, kRowsPerCell * cells);
  const Count stripes = std::clamp<Count>(rows.size() / stripe_rows, 1, kMostStripes);
  std::vector<std::vector<WeightTotals>> tables(stripes);

  ThreadPool(rows.size()).run(stripes, [&](Count stripe, int) {
    tables[stripe].resize(cells + width);  // The spare ones take rows without a period.
    WeightTotals* const table = tables[stripe].data();
    std::uint16_t slots[kBlockRows];
    double weight_buffer[kBlockRows];
    T value_buffer[kBlockRows];
    const Count end = blocks * (stripe + 1) / stripes;
    for (Count block = blocks * stripe / stripes; block < end; ++block) {
      const Count begin = block * kBlockRows, count = std::min(kBlockRows, rows.size() - begin);
      const std::uint16_t* const periods = rows.period_of_row() + begin;
      const double* const block_weights = weights.read(begin, count, weight_buffer);
      const T* const values = read_block(begin, count, slots, value_buffer);
      for (Count row = 0; row < count; ++row) {
        WeightTotals& cell = table[periods[row] * width + slots[row]];
        const double weight = block_weights[row];
        cell.weight.add(weight);
        cell.squares.add(weight * weight);
        if (!values) continue;
        if (const auto value = static_cast<double>(values[row]);
            std::abs(value) > kHugeIfWeighted) {
          cell.huge_sum.add(value * kHugeScaleIfWeighted * weight);
        } else {
          cell.sum.add(value * weight);
        }
      }
    }
  });

  std::vector<WeightTotals> total = std::move(tables[0]);
  total.resize(cells);
  for (Count stripe = 1; stripe < stripes; ++stripe) {
    for (Count cell = 0; cell < cells; ++cell) total[cell].add(tables[stripe][cell]);
  }
  return total;
}

/// A binary search of all rows in step, so that it has no branch and no row waits for another.
template <class T>
void find_bins(const T* values, Count count, const T* edges, Count bins,
               std::uint16_t* __restrict slots) {
  std::fill_n(slots, count, 0);
  for (Count left = bins; left > 1; left -= left / 2) {
    const Count half = left / 2;
    for (Count row = 0; row < count; ++row) {
      slots[row] += half * (values[row] > edges[slots[row] + half - 1]);
    }
  }
}

template <class T>
std::vector<WeightTotals> weigh_as(const PeriodRows& rows, const Column& weights,
                                   const Column& values, const std::optional<Column>& present,
                                   const Column& edge_column) {
  std::vector<T> edge_buffer(edge_column.size());
  const T* const edges = edge_column.read(0, edge_column.size(), edge_buffer.data());
  const auto missing = static_cast<std::uint16_t>(edge_column.size() + 1);
  const auto read_block = [&](Count begin, Count count, std::uint16_t* slots, T* buffer) {
    const T* const block = values.read(begin, count, buffer);
    find_bins(block, count, edges, missing, slots);
    for (Count row = 0; row < count; ++row) {
      slots[row] = std::max<std::uint16_t>(slots[row], block[row] == block[row] ? 0 : missing);
    }
    mark_absent(present, begin, count, missing, slots);
    return block;
  };
  return weigh_slots<T>(rows, weights, missing + 1, read_block);
}

}  // namespace

void NumberSummary::add(const NumberSummary& other) {
  if (other.present == 0) return;
  if (present == 0 || is_less(other.low, low)) low = other.low;
  if (present == 0 || is_less(high, other.high)) high = other.high;
  present += other.present;
  sum.add(other.sum);
  huge_sum.add(other.huge_sum);
}

double NumberSummary::mean() const {
  return within_extremes(sum.value() / present + huge_sum.value() / present / kHugeScale);
}

double NumberSummary::within_extremes(double mean) const {
  const auto rounded = [](auto value) { return static_cast<double>(value); };
  return std::min(std::max(mean, std::visit(rounded, low)), std::visit(rounded, high));
}

void WeightTotals::add(const WeightTotals& other) {
  weight.add(other.weight);
  squares.add(other.squares);
  sum.add(other.sum);
  huge_sum.add(other.huge_sum);
}

double WeightTotals::mean() const {
  return sum.value() / weight.value() + huge_sum.value() / weight.value() / kHugeScaleIfWeighted;
}

std::vector<Count> tally_numbers(const PeriodRows& rows, const Column& values,
                                 const std::optional<Column>& present, const Column& edges,
                                 std::vector<NumberSummary>& summaries) {
  rows.require_same_rows(values, present);
  const auto tally = is_floating(edges.type())   ? tally_as<double>
                     : is_unsigned(edges.type()) ? tally_as<std::uint64_t>
                                                 : tally_as<std::int64_t>;
  return tally(rows, values, present, edges, summaries);
}

std::vector<Count> tally_categories(const PeriodRows& rows, const CodedSlots& bins) {
  rows.require_same_rows(bins.codes, bins.present);
  const Count width = bins.missing_slot() + 1;
  const ThreadPool pool(rows.size());
  WorkerCounts counts(pool, rows.periods() * width);
  pool.run_spans(rows.size(), kSpanRows, [&](Count begin, Count end, int worker) {
    Count* const own = counts.of(worker, width);  // The spare ones take rows without a period.
    std::uint16_t slots[kBlockRows];
    for (; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      const std::uint16_t* const periods = rows.period_of_row() + begin;
      bins.read(begin, count, slots);
      for (Count row = 0; row < count; ++row) ++own[periods[row] * width + slots[row]];
    }
  });
  return counts.total();
}

std::vector<WeightTotals> weigh_numbers(const PeriodRows& rows, const Column& weights,
                                        const Column& values, const std::optional<Column>& present,
                                        const Column& edges) {
  rows.require_same_rows(values, present);
  const auto weigh = is_floating(edges.type())   ? weigh_as<double>
                     : is_unsigned(edges.type()) ? weigh_as<std::uint64_t>
                                                 : weigh_as<std::int64_t>;
  return weigh(rows, weights, values, present, edges);
}

std::vector<WeightTotals> weigh_categories(const PeriodRows& rows, const Column& weights,
                                           const CodedSlots& bins) {
  rows.require_same_rows(bins.codes, bins.present);
  const auto read_block = [&](Count begin, Count count, std::uint16_t* slots, double*) {
    bins.read(begin, count, slots);
    return static_cast<const double*>(nullptr);
  };
  return weigh_slots<double>(rows, weights, bins.missing_slot() + 1, read_block);
}

}  // namespace metricore
