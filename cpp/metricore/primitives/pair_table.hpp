#pragma once

// How many rows, or how much weight, each pair of labels has: the confusion matrix of a classifier
// and the contingency table of two clusterings. Memory is linear in the rows at worst.

#include <optional>
#include <vector>

#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore {

/// `Total` is Count for rows and double for weights.
template <class Total>
struct PairTable {
  struct Cell {
    Code row;
    Code column;
    Total total;
  };

  /// The distinct labels of the first and of the second input, in increasing order.
  std::vector<Number> row_labels, column_labels;

  /// The pairs that occur, even with zero weight, by row and then by column.
  std::vector<Cell> cells;
};

/// One pass where the labels are small whole numbers. Throws on unequal lengths, NaN and infinity.
/// No rows give an empty table.
PairTable<Count> count_pairs(const Column& first, const Column& second);
PairTable<double> weigh_pairs(const Column& first, const Column& second, const Column& weights);

/// Every cell of the table, row by row, as `sum_bins` gives them. There must be few enough.
std::vector<double> sum_all_cells(const LabelCodes& first, const LabelCodes& second,
                                  const std::optional<Column>& weights);

}  // namespace metricore
