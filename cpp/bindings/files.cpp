#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/gil.hpp"
#include "metricore/files/csv_cells.hpp"
#include "metricore/files/plain_numbers.hpp"
#include "metricore/files/word_search.hpp"

namespace metricore::bindings {
namespace {

namespace py = pybind11;

template <class T>
py::array array_owning(std::unique_ptr<T[]> values, Count count) {
  const py::capsule owner(values.get(), [](void* held) { delete[] static_cast<T*>(held); });
  return py::array(count, values.release(), owner);
}

py::tuple buffers_of(files::TextColumn column, Count rows) {
  const Count bytes = column.offsets[rows];
  return py::make_tuple(column.nulls, array_owning(std::move(column.validity), rows / 8 + 1),
                        array_owning(std::move(column.offsets), rows + 1),
                        array_owning(std::move(column.bytes), bytes));
}

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

/// `read(cells, values)` fills `values`, which has room for each cell.
template <class T, class Read>
bool read_cells(const Contiguous<std::int32_t>& offsets, const Contiguous<std::uint8_t>& bytes,
                Contiguous<T>& values, const Read& read) {
  if (offsets.size() != values.size() + 1)
    throw py::value_error("Pass one more offset than cells.");
  const files::TextCells cells = {
      {offsets.data(), static_cast<std::size_t>(offsets.size())},
      {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())}};
  T* const out = values.mutable_data();
  return without_gil_if_long(values.size(), [&] { return read(cells, out); });
}

}  // namespace

void register_files(py::module_ module) {
  using files::CsvCells;
  py::class_<CsvCells>(module, "CsvCells")
      .def(py::init([](const py::bytes& text, char delimiter, Count width) {
             const std::string_view view = text;
             return without_gil([&] { return CsvCells(view, delimiter, width); });
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("rows", &CsvCells::rows)
      .def_property_readonly("has_uneven_rows", &CsvCells::has_uneven_rows)
      .def_property_readonly("may_have_blank_rows", &CsvCells::may_have_blank_rows)
      .def_property_readonly("stray_quote", &CsvCells::stray_quote)
      .def("column", [](const CsvCells& self, Count place, const std::vector<std::string>& nulls) {
        return buffers_of(without_gil([&] { return self.column(place, nulls); }), self.rows());
      });

  module.def(
      "read_integers",
      [](const Contiguous<std::int32_t>& offsets, const Contiguous<std::uint8_t>& bytes,
         Contiguous<std::int64_t>& values) {
        return read_cells(offsets, bytes, values, files::read_integers);
      },
      py::arg(), py::arg(), py::arg().noconvert());
  module.def(
      "read_decimals",
      [](char mark, const Contiguous<std::int32_t>& offsets, const Contiguous<std::uint8_t>& bytes,
         Contiguous<double>& values) {
        return read_cells(offsets, bytes, values, [=](files::TextCells cells, double* out) {
          return files::read_decimals(cells, mark, out);
        });
      },
      py::arg(), py::arg(), py::arg(), py::arg().noconvert());
  module.def("lines_with_words", [](const py::bytes& text, const std::vector<std::string>& words) {
    const std::string_view view = text;
    return py::bytes(without_gil([&] { return files::lines_with_words(view, words); }));
  });
}

}  // namespace metricore::bindings
