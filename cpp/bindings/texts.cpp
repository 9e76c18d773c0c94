// What Python does with the distinct strings of a column, without an object for each.

#include "bindings/texts.hpp"

#include "metricore/columns/look_up.hpp"
#include "metricore/columns/text_encoder.hpp"
#include "metricore/primitives/text_digests.hpp"

namespace metricore::bindings {
namespace {

using Words = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

bool is_ascii(std::string_view padded) {
  std::uint64_t all = Text::word_at(padded.data()) | Text::word_at(padded.data() + 8);
  for (std::size_t at = 16; at < padded.size(); at += 8) all |= Text::word_at(padded.data() + at);
  return (all & 0x8080808080808080) == 0;
}

py::object text_object(std::string_view text, bool as_bytes, const char* errors = "surrogatepass") {
  PyObject* const made = as_bytes ? PyBytes_FromStringAndSize(text.data(), text.size())
                                  : PyUnicode_DecodeUTF8(text.data(), text.size(), errors);
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

py::object all_texts(OwnedTexts& self) {
  if (self.list.is_none()) {
    py::list list;
    for (Count code = 0; code < self.texts.size(); ++code) {
      list.append(text_object(self.texts[code], self.are_bytes));
    }
    self.list = list;
  }
  return self.list;
}

/// The text that is not ASCII, or that has a space or a control character at an end.
py::list unusual_texts(const OwnedTexts& self) {
  py::list unusual;
  for (Count code = 0; code < self.texts.size() && !self.are_bytes; ++code) {
    const std::string_view text = self.texts[code];
    if (!text.empty() && (!is_ascii(text) || text.front() <= ' ' || text.back() <= ' ')) {
      unusual.append(text_object(text, false));
    }
  }
  return unusual;
}

py::array order_of_texts(const OwnedTexts& self) {
  py::array_t<std::int32_t> order(self.texts.size());
  std::int32_t* const out = order.mutable_data();
  without_gil_if_long(self.texts.size(), [&] { self.texts.write_order(out); });
  return order;
}

py::array digests_of_texts(const OwnedTexts& self, std::string_view prefix) {
  const Count count = self.texts.size();
  Words halves({Count{2}, count});
  auto* const low = reinterpret_cast<std::uint64_t*>(halves.mutable_data());
  without_gil([&] { digest_texts(self.texts, prefix, self.are_bytes, low, low + count); });
  return halves;
}

py::array look_up_codes(const py::array& given, py::handle values) {
  const Column codes = column_from(values, "codes");
  const auto fill = [&]<class T>(T) {
    const py::array_t<T, py::array::c_style | py::array::forcecast> table(given);
    py::array_t<T> found(codes.size());
    T* const out = found.mutable_data();
    const std::span<const T> entries(table.data(), table.size());
    without_gil_if_long(codes.size(), [&] { look_up(entries, codes, out); });
    return py::array(found);
  };
  if (given.itemsize() == 1) return fill(std::uint8_t{});
  if (given.itemsize() == 2) return fill(std::uint16_t{});
  return given.itemsize() == 4 ? fill(std::int32_t{}) : fill(std::int64_t{});
}

/// A code for each pair of words, which is taken for a string of 16 bytes.
py::array encode_pairs(const Words& first, const Words& second) {
  if (first.size() != second.size()) fail_on_changed_input();
  py::array_t<std::int32_t> codes(first.size());
  std::int32_t* const out = codes.mutable_data();
  const std::int64_t *const low = first.data(), *const high = second.data();
  const auto read = [=](Count begin, Count count, Text* texts, std::string&) {
    for (Count row = begin; row < begin + count; ++row) {
      *texts++ = {{std::uint64_t(low[row]), std::uint64_t(high[row])}, nullptr, Text::kHeadBytes};
    }
  };
  without_gil([&, rows = first.size()] { TextEncoder().encode(read, rows, out); });
  return codes;
}

}  // namespace

void OwnedTexts::require_utf8() const {
  for (Count code = 0; code < texts.size(); ++code) {
    if (!is_ascii(texts[code])) text_object(texts[code], false, "strict");
  }
}

void register_texts(py::module_& module) {
  py::class_<OwnedTexts>(module, "Texts")
      .def("__len__", [](const OwnedTexts& self) { return self.texts.size(); })
      .def_readonly("are_bytes", &OwnedTexts::are_bytes)
      .def("tolist", &all_texts)
      .def("unusual", &unusual_texts)
      .def("argsort", &order_of_texts)
      .def("digests", &digests_of_texts);
  module.def("look_up", &look_up_codes);
  module.def("encode_pairs", &encode_pairs);
}

}  // namespace metricore::bindings
