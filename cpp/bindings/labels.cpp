#include "bindings/labels.hpp"

#include "metricore/primitives/two_classes.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::bindings {
namespace {

/// Keeps alive what the codes only view.
struct OwnedLabelCodes {
  py::object values;
  py::str name;
  LabelCodes codes;
};

template <class LabelAt>
py::object label_array(Count size, ElementType type, const LabelAt& label_at) {
  const auto fill = [&]<class Wide>(Wide) {
    py::array_t<Wide> array(size);
    Wide* const out = array.mutable_data();
    for (Count index = 0; index < size; ++index) {
      out[index] = std::visit([](auto label) { return static_cast<Wide>(label); }, label_at(index));
    }
    if (type == element_type_of<Wide>) return py::object(array);
    return py::object(array.attr("astype")(dtype_holding(type)));
  };
  if (is_floating(type)) return fill(double{});
  return type == ElementType::uint64 ? fill(std::uint64_t{}) : fill(std::int64_t{});
}

OwnedLabelCodes find_label_codes(const py::object& values, const py::str& name) {
  const Column column = column_from(values, name.cast<std::string_view>());
  return {values, name, without_gil([&] { return LabelCodes(column); })};
}

py::object distinct_labels(const OwnedLabelCodes& self) {
  const LabelCodes& codes = self.codes;
  return label_array(codes.classes(), codes.column().type(),
                     [&](Count code) { return codes.label(static_cast<Code>(code)); });
}

OwnedLabelCodes renumber_labels(
    const OwnedLabelCodes& self,
    const py::array_t<Code, py::array::c_style | py::array::forcecast>& new_codes, Code classes) {
  const std::span<const Code> table(new_codes.data(), new_codes.size());
  return {self.values, self.name, self.codes.renumbered(table, classes)};
}

py::array_t<Code> copy_label_codes(const OwnedLabelCodes& self) {
  const Count rows = self.codes.size();
  py::array_t<Code> array(rows);
  Code* const out = array.mutable_data();
  without_gil([&] {
    ThreadPool(rows).run_spans(rows, kBlockRows, [&](Count begin, Count end, int) {
      self.codes.read(begin, end - begin, out + begin);
    });
  });
  return array;
}

py::tuple pair_table_arrays(py::handle first_values, py::handle second_values, py::handle weights,
                            std::string_view first_name, std::string_view second_name) {
  const Column first = column_from(first_values, first_name);
  const Column second = column_from(second_values, second_name);
  const auto convert = [&](const auto& table) {
    return to_arrays(table, first.type(), second.type());
  };
  if (weights.is_none()) return convert(without_gil([&] { return count_pairs(first, second); }));
  const Column weight = column_from(weights, "sample_weight");
  return convert(without_gil([&] { return weigh_pairs(first, second, weight); }));
}

}  // namespace

py::object label_array(const std::vector<Number>& labels, ElementType type) {
  return label_array(std::ssize(labels), type, [&](Count index) { return labels[index]; });
}

const LabelCodes& label_codes_from(py::handle codes) {
  return codes.cast<const OwnedLabelCodes&>().codes;
}

template <class Total>
py::tuple to_arrays(const PairTable<Total>& table, ElementType row_type, ElementType column_type) {
  const Count size = std::ssize(table.cells);
  py::array_t<Code> rows(size), columns(size);
  py::array_t<Total> totals(size);
  Code* row = rows.mutable_data();
  Code* column = columns.mutable_data();
  Total* total = totals.mutable_data();
  for (const auto& cell : table.cells) {
    *row++ = cell.row;
    *column++ = cell.column;
    *total++ = cell.total;
  }
  return py::make_tuple(label_array(table.row_labels, row_type),
                        label_array(table.column_labels, column_type), rows, columns, totals);
}

template py::tuple to_arrays(const PairTable<Count>&, ElementType, ElementType);
template py::tuple to_arrays(const PairTable<double>&, ElementType, ElementType);

void register_labels(py::module_ module) {
  py::class_<OwnedLabelCodes>(module, "LabelCodes")
      .def("__len__", [](const OwnedLabelCodes& self) { return self.codes.size(); })
      .def("renumbered", &renumber_labels)
      .def("to_array", &copy_label_codes);
  module.def("find_labels", [](const py::object& values, const py::str& name) {
    OwnedLabelCodes found = find_label_codes(values, name);
    py::object labels = distinct_labels(found);
    return py::make_tuple(labels, std::move(found));
  });
  module.def("first_two_classes", [](py::handle y_true) {
    const Column labels = column_from(y_true, "y_true");
    return without_gil([&] { return first_two_classes(labels); });
  });
  module.def("pair_table", &pair_table_arrays);
}

}  // namespace metricore::bindings
