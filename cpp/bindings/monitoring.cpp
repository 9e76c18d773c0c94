#include <algorithm>

#include "bindings/columns.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/monitoring/tallies.hpp"

namespace metricore::bindings {
namespace {

using SlotTable = std::vector<std::uint16_t>;

struct NumberTally {
  std::vector<NumberSummary> of_periods;
};

CodedSlots coded_slots_from(py::handle codes, py::handle present, SlotTable slot_of_code,
                            std::uint16_t missing_slot, std::string_view name) {
  if (std::ranges::any_of(slot_of_code, [=](auto slot) { return slot > missing_slot; })) {
    refuse(name, " has a code whose slot is beyond the last.");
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

py::array add_period_numbers(NumberTally& self, const PeriodRows& rows, py::handle values,
                             py::handle present, py::handle edges, std::string_view name) {
  const Column numbers = column_from(values, name), limits = column_from(edges, "edges");
  const auto flags = optional_column_from(present, name);
  const auto counts =
      without_gil([&] { return tally_numbers(rows, numbers, flags, limits, self.of_periods); });
  return counts_by_period(counts, rows, 1 + limits.size());
}

py::object summary_of_period(const NumberTally& self, std::size_t period) {
  if (period >= self.of_periods.size() || self.of_periods[period].present == 0) return py::none();
  const NumberSummary& summary = self.of_periods[period];
  return py::make_tuple(summary.mean(), summary.low, summary.high);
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
      .def("count_categories", &count_period_categories);
  py::class_<NumberTally>(module, "NumberTally")
      .def(py::init())
      .def("add", &add_period_numbers)
      .def("summary", &summary_of_period);
}

}  // namespace metricore::bindings
