#include "metricore/primitives/pair_table.hpp"

#include <numeric>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

template <class Total>
using Cells = std::vector<typename PairTable<Total>::Cell>;

template <class Total>
constexpr bool kIsWeighted = std::is_same_v<Total, double>;

bool suits_dense_table(Count height, Count width, Count rows) {
  return height * width <= std::min(widest_table(rows), Count{1} << 23);
}

Binning pair_binning(const LabelCodes& first, const LabelCodes& second) {
  const auto read = [&first, &second](Count begin, Count count, Code* cells) {
    alignas(64) Code columns[kBlockRows];
    first.read(begin, count, cells);
    second.read(begin, count, columns);
    kernels<CodeKernels>().to_cells(cells, columns, count, second.classes());
  };
  return {first.size(),
          first.classes() * second.classes(),
          read,
          1,
          {&first.column(), &second.column()}};
}

/// Two classes on either side need no table: a bit per row, and a count of the bits.
std::vector<Count> count_two_by_two(const LabelCodes& first, const LabelCodes& second) {
  struct alignas(64) Share {
    Count cells[4] = {};
  };
  const ThreadPool pool(first.size());
  std::vector<Share> shares(pool.size());
  pool.run_spans(first.size(), 64 * kBlockRows, [&](Count begin, Count end, int worker) {
    std::uint64_t rows[kBlockRows / 64], columns[kBlockRows / 64];
    for (; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      first.read(begin, count, rows);
      second.read(begin, count, columns);
      kernels<CodeKernels>().count_bits(rows, columns, count, shares[worker].cells);
    }
  });
  std::vector<Count> cells(4);
  for (const Share& share : shares)
    std::ranges::transform(cells, share.cells, cells.begin(), std::plus{});
  return cells;
}

std::vector<Count> count_all_cells(const LabelCodes& first, const LabelCodes& second) {
  if (first.has_bits() && second.has_bits()) return count_two_by_two(first, second);
  return count_bins(pair_binning(first, second));
}

template <class Total>
Cells<Total> dense_cells(const LabelCodes& first, const LabelCodes& second, const Column* weights) {
  std::vector<Total> totals;
  if constexpr (kIsWeighted<Total>) {
    totals = weigh_bins(pair_binning(first, second), *weights);
  } else {
    totals = count_all_cells(first, second);
  }
  Cells<Total> cells;
  cells.reserve(std::ranges::count_if(totals, [](Total total) { return has_rows(total); }));
  const Total* total = totals.data();
  for (Code row = 0; row < first.classes(); ++row) {
    for (Code column = 0; column < second.classes(); ++column, ++total) {
      if (has_rows(*total)) cells.push_back({row, column, *total});
    }
  }
  return cells;
}

/// The second codes and the weights, gathered by first code with a counting sort.
struct RowsByFirstCode {
  std::vector<Count> ends;
  Scratch<Code> columns;
  Scratch<double> weights;

  RowsByFirstCode(const LabelCodes& first, const LabelCodes& second, const Column* row_weights)
      : columns(first.size()), weights(row_weights ? first.size() : 0) {
    // The first codes are kept, so that a write to the input cannot overfill a bucket.
    const Scratch<Code> rows(first.size());
    ends = count_bins({first.size(), first.classes(), [&](Count begin, Count count, Code* codes) {
                         std::copy_n(first.read(begin, count, codes), count, &rows[begin]);
                       }});
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Count{0});
    Code codes[kBlockRows];
    double buffer[kBlockRows];
    for (Count begin = 0; begin < first.size(); begin += kBlockRows) {
      const Count count = std::min(kBlockRows, first.size() - begin);
      second.read(begin, count, codes);
      const double* weight = row_weights ? row_weights->read(begin, count, buffer) : nullptr;
      for (Count row = 0; row < count; ++row) {
        const Count place = ends[rows[begin + row]]++;
        columns[place] = codes[row];
        if (weight) weights[place] = weight[row];
      }
      poll_interrupt();
    }
  }
};

/// Adds up one row of the table at a time.
template <class Total>
Cells<Total> sparse_cells(const LabelCodes& first, const LabelCodes& second,
                          const Column* weights) {
  const RowsByFirstCode gathered(first, second, weights);
  Cells<Total> cells;
  std::vector<Count> counts(second.classes());
  std::vector<CompensatedSum> sums(kIsWeighted<Total> ? second.classes() : 0);
  std::vector<Code> touched;
  double magnitude = 0;
  Count place = 0;
  for (Code row = 0; row < first.classes(); ++row) {
    for (touched.clear(); place < gathered.ends[row]; ++place) {
      const Code column = gathered.columns[place];
      if (counts[column]++ == 0) touched.push_back(column);
      if constexpr (kIsWeighted<Total>) sums[column].add(gathered.weights[place]);
    }
    std::ranges::sort(touched);
    for (const Code column : touched) {
      Total total = std::exchange(counts[column], 0);
      if constexpr (kIsWeighted<Total>) total = std::exchange(sums[column], {}).value();
      cells.push_back({row, column, total});
      magnitude += std::abs(total);
    }
    if (row % 256 == 0) poll_interrupt();
  }
  if (weights) check_weights(*weights, magnitude);
  return cells;
}

/// The labels that occur on one side of the cells, which are renumbered to match.
template <class Cell>
std::vector<Number> drop_absent(const LabelCodes& codes, std::vector<Cell>& cells,
                                Code Cell::* side) {
  std::vector<Code> new_code(codes.classes(), -1);
  for (const Cell& cell : cells) new_code[cell.*side] = 0;
  std::vector<Number> labels;
  labels.reserve(codes.classes());
  for (Code code = 0; code < codes.classes(); ++code) {
    if (new_code[code] < 0) continue;
    new_code[code] = static_cast<Code>(labels.size());
    labels.push_back(codes.label(code));
  }
  for (Cell& cell : cells) cell.*side = new_code[cell.*side];
  return labels;
}

template <class Total>
PairTable<Total> table_of(const LabelCodes& first, const LabelCodes& second,
                          const Column* weights) {
  using Cell = typename PairTable<Total>::Cell;
  PairTable<Total> table;
  table.cells = suits_dense_table(first.classes(), second.classes(), first.size())
                    ? dense_cells<Total>(first, second, weights)
                    : sparse_cells<Total>(first, second, weights);
  table.row_labels = drop_absent(first, table.cells, &Cell::row);
  table.column_labels = drop_absent(second, table.cells, &Cell::column);
  return table;
}

template <class Total>
PairTable<Total> tabulate(const Column& first, const Column& second, const Column* weights) {
  require_same_length(first, second);
  if (weights) require_same_length(first, *weights);
  if (first.size() == 0) return {};
  const std::optional<LabelWindow> rows = guess_window(first), columns = guess_window(second);
  if (rows && columns && suits_dense_table(width_of(*rows), width_of(*columns), first.size())) {
    try {
      return table_of<Total>({first, *rows}, {second, *columns}, weights);
    } catch (const OutsideWindow&) {
      // The sample missed a label, so a pass has to find them all.
    }
  }
  const LabelCodes first_codes(first);  // A statement of its own, so that errors in the first
                                        // column are always reported first.
  return table_of<Total>(first_codes, LabelCodes(second), weights);
}

}  // namespace

PairTable<Count> count_pairs(const Column& first, const Column& second) {
  return tabulate<Count>(first, second, nullptr);
}

PairTable<double> weigh_pairs(const Column& first, const Column& second, const Column& weights) {
  return tabulate<double>(first, second, &weights);
}

std::vector<double> sum_all_cells(const LabelCodes& first, const LabelCodes& second,
                                  const std::optional<Column>& weights) {
  if (weights) return weigh_bins(pair_binning(first, second), *weights);
  return as_sums(count_all_cells(first, second));
}

}  // namespace metricore
