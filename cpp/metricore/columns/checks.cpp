#include "metricore/columns/checks.hpp"

#include <cmath>

namespace metricore {

void BadRows::refuse_any(std::string_view name, std::string_view adjective,
                         std::string_view advice) const {
  if (count == 0) return;
  refuse(name, " has ", count, " ", adjective, count == 1 ? " value, " : " values, the first ",
         "at row ", first, ". ", advice);
}

void require_rows(const Column& column) {
  if (column.size() == 0) refuse(column.name(), " is empty. A metric needs at least one row.");
}

void require_same_length(const Column& first, const Column& second) {
  if (first.size() == second.size()) return;
  refuse(first.name(), " and ", second.name(), " differ in length: ", first.size(), " and ",
         second.size(), " rows, so row ", std::min(first.size(), second.size()),
         " has no partner. Pass one value per row in each.");
}

void require_finite(const Column& column) {
  if (!is_floating(column.type())) return;
  find_bad_rows(column, [](double value) {
    return std::isnan(value);
  }).refuse_any(column.name(), "NaN", "Remove those rows or fill them in.");
  find_bad_rows(column, [](double value) {
    return std::isinf(value);
  }).refuse_any(column.name(), "infinite", "Remove those rows or clip them to a finite range.");
}

void require_no_missing(std::string_view name, BadRows missing) {
  missing.refuse_any(name, "missing (null)", "Remove those rows or fill them in.");
}

void refuse_zero_weights(const Column& weights) {
  refuse(weights.name(), " is zero in every row, from row 0 on. Give at least one row a weight.");
}

void refuse_changed_input() {
  refuse("The input changed while it was being read. Do not write to it during a call.");
}

}  // namespace metricore
