#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "bindings/columns.hpp"
#include "metricore/analysis/monitoring/tallies.hpp"
#include "metricore/columns/checks.hpp"

namespace metricore::bindings {
namespace {

using SlotTable = std::vector<std::uint16_t>;

/// A variable's mean and extremes in each period.
struct NumberSummaries {
  std::vector<NumberSummary> of_periods;
  std::vector<WeightTotals> weighted;  // Empty without weights.
};

CodedSlots coded_slots_from(py::handle codes, py::handle present, SlotTable slot_of_code,
                            std::uint16_t missing_slot, std::string_view name) {
  if (std::ranges::any_of(slot_of_code, [=](auto slot) { return slot > missing_slot; })) {
    fail(name, " has a code whose slot is beyond the last.");
  }
  slot_of_code.push_back(missing_slot);
  return {column_from(codes, name), optional_column_from(present, name), std::move(slot_of_code)};
}

py::array counts_by_period(const std::vector<Count>& counts, const PeriodRows& rows, Count width) {
  return py::array_t<Count>({rows.periods(), width}, counts.data());
}

PeriodRows place_by_period(py::handle codes, py::handle present, SlotTable period_of_code,
                           std::uint16_t periods) {
  const auto slots = coded_slots_from(codes, present, std::move(period_of_code), periods, "by");
  return without_gil([&] { return PeriodRows(slots); });
}

py::array count_period_categories(const PeriodRows& rows, py::handle codes, py::handle present,
                                  SlotTable bin_of_code, std::uint16_t missing_bin,
                                  std::string_view name) {
  const auto bins = coded_slots_from(codes, present, std::move(bin_of_code), missing_bin, name);
  const auto counts = without_gil([&] { return tally_categories(rows, bins); });
  return counts_by_period(counts, rows, missing_bin + 1);
}

py::array add_period_numbers(NumberSummaries& self, const PeriodRows& rows, py::handle values,
                             py::handle present, py::handle edges, std::string_view name) {
  const Column numbers = column_from(values, name), limits = column_from(edges, "edges");
  const auto flags = optional_column_from(present, name);
  const auto counts =
      without_gil([&] { return tally_numbers(rows, numbers, flags, limits, self.of_periods); });
  return counts_by_period(counts, rows, 1 + limits.size());
}

/// The weights in the first table, and their squares in the second.
py::array weights_by_period(const std::vector<WeightTotals>& cells, const PeriodRows& rows,
                            Count width) {
  py::array_t<double> tables({Count{2}, rows.periods(), width});
  double* const sums = tables.mutable_data();
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    sums[cell] = cells[cell].weight.value();
    sums[cells.size() + cell] = cells[cell].squares.value();
  }
  return tables;
}

py::array weigh_period_categories(const PeriodRows& rows, py::handle row_weights, py::handle codes,
                                  py::handle present, SlotTable bin_of_code,
                                  std::uint16_t missing_bin, std::string_view name) {
  const Column weights = column_from(row_weights, "sample_weight");
  const auto bins = coded_slots_from(codes, present, std::move(bin_of_code), missing_bin, name);
  const auto cells = without_gil([&] { return weigh_categories(rows, weights, bins); });
  return weights_by_period(cells, rows, missing_bin + 1);
}

py::array weigh_period_numbers(NumberSummaries& self, const PeriodRows& rows,
                               py::handle row_weights, py::handle values, py::handle present,
                               py::handle edges, std::string_view name) {
  const Column weights = column_from(row_weights, "sample_weight");
  const Column numbers = column_from(values, name), limits = column_from(edges, "edges");
  const auto flags = optional_column_from(present, name);
  const auto cells =
      without_gil([&] { return weigh_numbers(rows, weights, numbers, flags, limits); });
  const Count width = limits.size() + 2;
  self.weighted.resize(std::max<Count>(rows.periods(), std::ssize(self.weighted)));
  for (Count cell = 0; cell < std::ssize(cells); ++cell) {
    if (cell % width < width - 1) self.weighted[cell / width].add(cells[cell]);
  }
  return weights_by_period(cells, rows, width);
}

py::object summary_of_period(const NumberSummaries& self, std::size_t period) {
  if (period >= self.of_periods.size() || self.of_periods[period].present == 0) return py::none();
  const NumberSummary& summary = self.of_periods[period];
  const double mean = self.weighted.empty()
                          ? summary.mean()
                          : summary.within_extremes(self.weighted.at(period).mean());
  return py::make_tuple(mean, summary.low, summary.high);
}

template <class Sums>
void merge_periods(std::vector<Sums>& own, const std::vector<Sums>& later,
                   const std::vector<std::size_t>& numbers) {
  for (std::size_t period = 0; period < later.size(); ++period) {
    if (numbers.at(period) >= own.size()) own.resize(numbers[period] + 1);
    own[numbers[period]].add(later[period]);
  }
}

/// A sum's value, and what rounding took from it.
using SumState = std::array<double, 2>;
using SummariesState = std::pair<std::vector<std::tuple<Count, Number, Number, SumState, SumState>>,
                                 std::vector<std::array<SumState, 4>>>;

SumState state_of_sum(CompensatedSum sum) {
  const double value = sum.value();
  sum.add(-value);
  return {value, std::isfinite(value) ? sum.value() : 0};
}

CompensatedSum sum_from_state(SumState state) {
  CompensatedSum sum(state[0]);
  sum.add(state[1]);
  return sum;
}

SummariesState state_of_summaries(const NumberSummaries& self) {
  SummariesState state;
  for (const auto& [present, low, high, sum, huge_sum] : self.of_periods) {
    state.first.emplace_back(present, low, high, state_of_sum(sum), state_of_sum(huge_sum));
  }
  for (const auto& [weight, squares, sum, huge_sum] : self.weighted) {
    state.second.push_back(
        {state_of_sum(weight), state_of_sum(squares), state_of_sum(sum), state_of_sum(huge_sum)});
  }
  return state;
}

NumberSummaries summaries_from_state(const SummariesState& state) {
  NumberSummaries self;
  for (const auto& [present, low, high, sum, huge_sum] : state.first) {
    self.of_periods.push_back({present, low, high, sum_from_state(sum), sum_from_state(huge_sum)});
  }
  for (const auto& [weight, squares, sum, huge_sum] : state.second) {
    self.weighted.push_back({sum_from_state(weight), sum_from_state(squares), sum_from_state(sum),
                             sum_from_state(huge_sum)});
  }
  return self;
}

}  // namespace

void register_monitoring(py::module_ module) {
  py::class_<PeriodRows>(module, "PeriodRows")
      .def(py::init(&place_by_period))
      .def("sizes", &PeriodRows::sizes)
      .def("period_of_row",
           [](const PeriodRows& self) {
             return py::array_t<std::uint16_t>(self.size(), self.period_of_row());
           })
      .def("count_categories", &count_period_categories)
      .def("weigh_categories", &weigh_period_categories);
  py::class_<NumberSummaries>(module, "NumberSummaries")
      .def(py::init())
      .def("add", &add_period_numbers)
      .def("weigh", &weigh_period_numbers)
      .def("merge",
           [](NumberSummaries& self, const NumberSummaries& later,
              const std::vector<std::size_t>& numbers) {
             merge_periods(self.of_periods, later.of_periods, numbers);
             merge_periods(self.weighted, later.weighted, numbers);
           })
      .def("summary", &summary_of_period)
      .def(py::pickle(&state_of_summaries, &summaries_from_state));
}

}  // namespace metricore::bindings
