#pragma once

#include "bindings/columns.hpp"
#include "metricore/primitives/label_codes.hpp"
#include "metricore/primitives/pair_table.hpp"

namespace metricore::bindings {

/// The codes inside what Python's `Labels.codes` returns, which must outlive the reference.
const LabelCodes& label_codes_from(py::handle codes);

/// In the dtype that holds `type`.
py::object label_array(const std::vector<Number>& labels, ElementType type);

/// (row labels, column labels, then the rows, columns and totals of the cells), all as arrays.
/// Defined for Count and double.
template <class Total>
py::tuple to_arrays(const PairTable<Total>& table, ElementType row_type, ElementType column_type);

}  // namespace metricore::bindings
