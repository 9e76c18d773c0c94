// What Python does with the strings of a column, without an object for each.

#include "bindings/texts.hpp"

#include "metricore/columns/look_up.hpp"
#include "metricore/columns/text_encoder.hpp"
#include "metricore/primitives/text_digests.hpp"

namespace metricore::bindings {
namespace {

using Words = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

bool is_ascii(const Text& text) {
  std::uint64_t all = text.head[0] | text.head[1];
  for (std::size_t word = 2; 8 * word < text.size; ++word) all |= text.word(word);
  return (all & 0x8080808080808080) == 0;
}

/// Not ASCII, or with a space or a control character at an end. Python's `plain_text` changes no
/// other text.
bool is_unusual(const Text& text) {
  return text.size > 0 &&
         (!is_ascii(text) || text.data[0] <= ' ' || text.data[text.size - 1] <= ' ');
}

py::object text_object(std::string_view text, bool as_bytes, const char* errors = "surrogatepass") {
  PyObject* const made = as_bytes ? PyBytes_FromStringAndSize(text.data(), text.size())
                                  : PyUnicode_DecodeUTF8(text.data(), text.size(), errors);
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

py::object all_texts(py::handle texts) {
  const py::scoped_critical_section lock(texts);
  auto& self = texts.cast<OwnedTexts&>();
  if (self.list.is_none()) {
    py::list list;
    for (Count code = 0; code < self.texts.size(); ++code) {
      list.append(text_object(self.texts[code], self.are_bytes));
    }
    self.list = list;
  }
  return self.list;
}

py::list unusual_texts(const OwnedTexts& self) {
  py::list unusual;
  for (Count code = 0; code < self.texts.size() && !self.are_bytes; ++code) {
    if (is_unusual(self.texts.text(code))) unusual.append(text_object(self.texts[code], false));
  }
  return unusual;
}

py::array order_of_texts(const OwnedTexts& self) {
  py::array_t<std::int32_t> order(self.texts.size());
  std::int32_t* const out = order.mutable_data();
  without_gil_if_long(self.texts.size(), [&] { self.texts.write_order(out); });
  return order;
}

/// Spells each byte with two hexadecimal digits.
void spell_in_hex(Text* texts, Count count, std::string& buffer) {
  buffer.clear();
  for (const Text& text : std::span(texts, count)) {
    for (const std::uint8_t byte : std::string_view(text.data, text.size)) {
      buffer += "0123456789abcdef"[byte >> 4];
      buffer += "0123456789abcdef"[byte & 15];
    }
  }
  for (const char* next = buffer.data(); Text& text : std::span(texts, count)) {
    text = Text::of({next, 2 * text.size});
    next += text.size;
  }
}

/// The low halves in one row, and the high ones in another.
py::array digests_of_texts(const Texts& all, bool as_hex, std::string_view prefix) {
  const Count size = all.size();
  Words halves({Count{2}, size});
  auto* const low = reinterpret_cast<std::uint64_t*>(halves.mutable_data());
  const auto read = [&](Count begin, Count count, Text* texts, std::string& buffer) {
    for (Count row = 0; row < count; ++row) texts[row] = all.text(begin + row);
    if (as_hex) spell_in_hex(texts, count, buffer);
  };
  without_gil([&] { digest_texts(read, size, prefix, low, low + size); });
  return halves;
}

/// (codes, Texts). It raises Python's error for text that is not strict UTF-8.
py::tuple encode_arrow_strings(const ArrowStrings& self) {
  py::array_t<std::int32_t> codes(self.field.size());
  std::int32_t* const out = codes.mutable_data();
  TextEncoder encoder;
  without_gil([&] { self.field.encode_strings(encoder, out); });
  Texts texts = std::move(encoder).finish();
  for (Count code = 0; code < texts.size() && self.field.holds_text(); ++code) {
    if (!is_ascii(texts.text(code))) text_object(texts[code], false, "strict");
  }
  return py::make_tuple(codes, OwnedTexts{std::move(texts), self.field.holds_bytes()});
}

/// From the first 32nd of the rows. In shuffled ones, it takes about six rows a string.
bool repeats_often(const ArrowField& field) {
  const Count sample = field.size() / 32;
  const Scratch<std::int32_t> codes(sample);
  TextEncoder encoder;
  Count left = sample;
  field.visit_strings([&](const TextRows& rows, Count count) {
    encoder.encode(rows, std::min(count, left), codes.data());
    left -= std::min(count, left);
  });
  return 10 * encoder.distinct().size() < 9 * sample;
}

/// Like `digests_of_texts`, but of each row, which is quicker than to encode rows that mostly
/// differ. None for other rows, and for any but the usual text.
py::object digests_of_rows(const ArrowStrings& self, std::string_view prefix) {
  const ArrowField& field = self.field;
  if (!field.holds_text() || field.is_dictionary() || field.is_nullable() ||
      without_gil([&] { return repeats_often(field); })) {
    return py::none();
  }
  Words halves({Count{2}, field.size()});
  auto* low = reinterpret_cast<std::uint64_t*>(halves.mutable_data());
  struct Unusual {};
  const auto digest = [&](const TextRows& rows, Count size) {
    const auto read = [&](Count begin, Count count, Text* texts, std::string& buffer) {
      rows(begin, count, texts, buffer);
      if (std::any_of(texts, texts + count, is_unusual)) throw Unusual{};
    };
    digest_texts(read, size, prefix, low, low + field.size());
    low += size;
  };
  try {
    without_gil([&] { field.visit_strings(digest); });
  } catch (const Unusual&) {
    return py::none();
  }
  return halves;
}

/// One numbering for the text of many batches. It changes under the GIL, so that a fork from
/// another thread finds it whole.
class TextTable {
 public:
  py::array encode_rows(const ArrowStrings& rows) {
    py::array_t<std::int32_t> codes(rows.field.size());
    rows.field.encode_strings(encoder_, codes.mutable_data());
    for (; checked_ < encoder_.distinct().size(); ++checked_) {
      if (is_ascii(encoder_.distinct().text(checked_))) continue;
      try {
        text_object(encoder_.distinct()[checked_], false, "strict");
      } catch (const py::error_already_set&) {
        has_broken_text_ = true;
      }
    }
    if (has_broken_text_) encode_arrow_strings(rows);  // Which raises if it is in these rows.
    return codes;
  }

  py::array encode_texts(const OwnedTexts& given) {
    py::array_t<std::int32_t> codes(given.texts.size());
    const auto read = [&](Count begin, Count count, Text* texts, std::string&) {
      for (Count row = 0; row < count; ++row) texts[row] = given.texts.text(begin + row);
    };
    encoder_.encode(read, given.texts.size(), codes.mutable_data());
    return codes;
  }

  py::array digests(std::string_view prefix) {
    return digests_of_texts(encoder_.distinct(), false, prefix);
  }

 private:
  TextEncoder encoder_;
  Count checked_ = 0;
  bool has_broken_text_ = false;
};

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

/// Of each row of a matrix of words, which is taken for a string.
py::array digests_of_words(const Words& words) {
  const Count rows = words.unchecked<2>().shape(0);
  const auto width = static_cast<std::size_t>(words.shape(1)) * sizeof(std::int64_t);
  const auto* const bytes = reinterpret_cast<const char*>(words.data());
  Words halves({Count{2}, rows});
  auto* const low = reinterpret_cast<std::uint64_t*>(halves.mutable_data());
  const auto read = [=](Count begin, Count count, Text* texts, std::string&) {
    for (Count row = 0; row < count; ++row) {
      texts[row] = Text::of({bytes + (begin + row) * width, width});
    }
  };
  without_gil([&] { digest_texts(read, rows, "ids ", low, low + rows); });
  return halves;
}

}  // namespace

void register_texts(py::module_& module) {
  py::class_<OwnedTexts>(module, "Texts")
      .def("__len__", [](const OwnedTexts& self) { return self.texts.size(); })
      .def_readonly("are_bytes", &OwnedTexts::are_bytes)
      .def("tolist", &all_texts)
      .def("unusual", &unusual_texts)
      .def("argsort", &order_of_texts)
      .def("digests", [](const OwnedTexts& self, std::string_view prefix) {
        return digests_of_texts(self.texts, self.are_bytes, prefix);
      });
  py::class_<TextTable>(module, "TextTable")
      .def(py::init<>())
      .def("encode_rows", one_at_a_time(&TextTable::encode_rows))
      .def("encode_texts", one_at_a_time(&TextTable::encode_texts))
      .def("digests", one_at_a_time(&TextTable::digests));
  py::class_<ArrowStrings>(module, "ArrowStrings")
      .def("__len__", [](const ArrowStrings& self) { return self.field.size(); })
      .def_property_readonly("are_bytes",
                             [](const ArrowStrings& self) { return self.field.holds_bytes(); })
      .def("encode", &encode_arrow_strings)
      .def("digests", &digests_of_rows);
  module.def("look_up", &look_up_codes);
  module.def("encode_pairs", &encode_pairs);
  module.def("digests_of_words", &digests_of_words);
}

}  // namespace metricore::bindings
