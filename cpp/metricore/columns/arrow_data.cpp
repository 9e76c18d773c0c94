#include "metricore/columns/arrow_data.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/columns/look_up.hpp"
#include "metricore/columns/private_copy.hpp"

namespace metricore {
namespace {

using Slice = ArrowField::Slice;

std::optional<ElementType> element_type(std::string_view format) {
  using enum ElementType;
  constexpr std::pair<std::string_view, ElementType> types[] = {
      {"b", bit},    {"c", int8},   {"s", int16},  {"i", int32},   {"l", int64},   {"C", uint8},
      {"S", uint16}, {"I", uint32}, {"L", uint64}, {"e", float16}, {"f", float32}, {"g", float64}};
  for (const auto& [code, type] : types) {
    if (format == code) return type;
  }
  return std::nullopt;
}

Slice all_of(const arrow::Array& array) { return {&array, array.offset, array.length}; }

template <class T>
const T* buffer(const arrow::Array& array, Count index) {
  return static_cast<const T*>(array.buffers[index]);
}

Chunk as_chunk(const Slice& slice, ElementType type, Count first_row = 0) {
  const std::byte* data = buffer<std::byte>(*slice.array, 1);
  if (type == ElementType::bit) return {data, 0, slice.length, first_row, slice.offset};
  return {data + slice.offset * size_of(type), size_of(type), slice.length, first_row};
}

bool may_have_nulls(const arrow::Array& array) { return array.null_count != 0; }

bool is_null(const Slice& slice, Count row) {
  if (!may_have_nulls(*slice.array)) return false;
  if (slice.array->n_buffers == 0) return true;  // The null type.
  const std::uint8_t* valid = buffer<std::uint8_t>(*slice.array, 0);
  const Count bit = slice.offset + row;
  return valid && !(valid[bit / 8] >> bit % 8 & 1);
}

/// Calls `visit(row, index)` for the rows of a dictionary array that are not null.
template <class Visit>
void for_each_index(const Slice& slice, std::string_view format, const Visit& visit) {
  const ElementType type = element_type(format).value();
  const Column indices("", type, as_chunk(slice, type));
  Count block[kBlockRows];
  for (Count begin = 0; begin < slice.length; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, slice.length - begin);
    const Count* index = read_copy(indices, begin, count, block);
    for (Count row = 0; row < count; ++row) {
      if (is_null(slice, begin + row)) continue;
      if (index[row] < 0 || index[row] >= slice.array->dictionary->length) {
        fail_on_missing_entry(index[row]);
      }
      visit(begin + row, index[row]);
    }
  }
}

/// Calls `use(text_at)`, with a function from a row of the slice that is not null to its string.
template <class Use>
void with_strings(const Slice& slice, std::string_view format, const Use& use) {
  const arrow::Array& array = *slice.array;
  const auto between = [&](const auto* all) {
    const char* const text = buffer<char>(array, 2);
    const char* const limit = text + all[array.offset + array.length];
    return [=, offsets = all + slice.offset](Count row) {
      return Text::of(text + offsets[row], offsets[row + 1] - offsets[row], limit);
    };
  };
  if (format == "u" || format == "z") return use(between(buffer<std::int32_t>(array, 1)));
  if (format == "U" || format == "Z") return use(between(buffer<std::int64_t>(array, 1)));
  const arrow::View* const all = buffer<arrow::View>(array, 1);
  const char* const limit = reinterpret_cast<const char*>(all + array.offset + array.length);
  use([&, views = all + slice.offset](Count row) {
    const arrow::View& view = views[row];
    if (view.length <= 12) {
      return Text::of(reinterpret_cast<const char*>(&view) + sizeof view.length, view.length,
                      limit);
    }
    return Text::of({buffer<char>(array, 2 + view.buffer) + view.offset, std::size_t(view.length)});
  });
}

/// Encodes the strings `row_of(0)`, `row_of(1)`, ... of the slice. A null, or the row -1, has the
/// code of the first string, so that it adds none of its own.
template <class RowOf>
void encode_rows(const Slice& slice, std::string_view format, Count count, const RowOf& row_of,
                 TextEncoder& encoder, std::int32_t* codes) {
  const auto is_absent = [&](Count row) { return row < 0 || is_null(slice, row); };
  Count first = 0;
  while (first < count && is_absent(row_of(first))) ++first;
  if (first == count) return void(std::fill_n(codes, count, 0));
  with_strings(slice, format, [&](const auto& text_at) {
    const auto read = [&](Count begin, Count size, Text* texts, std::string&) {
      const bool has_nulls = may_have_nulls(*slice.array);
      const auto own_text_at = text_at;  // Writing `texts` cannot change a local copy.
      for (Count at = 0; at < size; ++at) {
        const Count row = row_of(begin + at);
        texts[at] = own_text_at(row < 0 || (has_nulls && is_absent(row)) ? row_of(first) : row);
      }
    };
    encoder.encode(read, count, codes);
  });
}

}  // namespace

ArrowField::ArrowField(const arrow::Schema& schema, std::vector<Slice> slices)
    : schema_(&schema), slices_(std::move(slices)) {
  std::erase_if(slices_, [](const Slice& slice) { return slice.length == 0; });
  for (const Slice& slice : slices_) size_ += slice.length;
}

std::string_view ArrowField::value_format() const {
  return (is_dictionary() ? schema_->dictionary : schema_)->format;
}

std::optional<ElementType> ArrowField::number_type() const { return element_type(value_format()); }

bool ArrowField::holds_text() const {
  return value_format() == "u" || value_format() == "U" || value_format() == "vu";
}

bool ArrowField::holds_bytes() const {
  return value_format() == "z" || value_format() == "Z" || value_format() == "vz";
}

void ArrowField::require_no_nulls(std::string_view name) const {
  BadRows nulls, null_entries;
  Count first_row = 0;
  for (const Slice& slice : slices_) {
    for (Count row = 0; may_have_nulls(*slice.array) && row < slice.length; ++row) {
      if (is_null(slice, row)) nulls.add(first_row + row);
    }
    if (is_dictionary() && may_have_nulls(*slice.array->dictionary)) {
      for_each_index(slice, schema_->format, [&](Count row, Count index) {
        if (is_null(all_of(*slice.array->dictionary), index)) null_entries.add(first_row + row);
      });
    }
    first_row += slice.length;
  }
  require_no_missing(name, nulls);
  require_no_missing(name, null_entries);
}

bool ArrowField::is_nullable() const {
  return std::ranges::any_of(slices_, [&](const Slice& slice) {
    return may_have_nulls(*slice.array) ||
           (is_dictionary() && may_have_nulls(*slice.array->dictionary));
  });
}

void ArrowField::mark_present(std::uint8_t* flags) const {
  for (const Slice& slice : slices_) {
    const arrow::Array& array = *slice.array;
    if (may_have_nulls(array) && array.n_buffers > 0 && array.buffers[0]) {
      const Chunk valid{buffer<std::byte>(array, 0), 0, slice.length, 0, slice.offset};
      Column("", ElementType::bit, valid).read(0, slice.length, flags);
    } else {
      std::fill_n(flags, slice.length, !is_null(slice, 0));
    }
    if (is_dictionary() && may_have_nulls(*array.dictionary)) {
      for_each_index(slice, schema_->format, [&](Count row, Count index) {
        flags[row] = !is_null(all_of(*array.dictionary), index);
      });
    }
    flags += slice.length;
  }
}

std::vector<Chunk> ArrowField::chunks() const {
  std::vector<Chunk> chunks;
  Count first_row = 0;
  for (const Slice& slice : slices_) {
    chunks.push_back(as_chunk(slice, element_type(schema_->format).value(), first_row));
    first_row += slice.length;
  }
  return chunks;
}

void ArrowField::decode_numbers(std::byte* out) const {
  const ElementType type = number_type().value();
  const int size = size_of(type);
  for (const Slice& slice : slices_) {
    const Chunk entries = as_chunk(all_of(*slice.array->dictionary), type);
    for_each_index(slice, schema_->format, [&](Count row, Count index) {
      if (type == ElementType::bit) {
        Column("", type, entries).read(index, 1, reinterpret_cast<std::uint8_t*>(out + row));
      } else {
        std::memcpy(out + row * size, entries.data + index * size, size);
      }
    });
    out += slice.length * size;
  }
}

void ArrowField::encode_strings(TextEncoder& encoder, std::int32_t* codes) const {
  const auto encode_all = [&](const Slice& slice, std::int32_t* out) {
    encode_rows(slice, value_format(), slice.length, std::identity{}, encoder, out);
  };
  for (const Slice& slice : slices_) {
    if (!is_dictionary()) {
      encode_all(slice, codes);
    } else if (const Slice entries = all_of(*slice.array->dictionary);
               entries.length > slice.length || may_have_nulls(*slice.array)) {
      // Row by row, so that a short chunk does not pay for all of a long dictionary.
      const Scratch<Count> indices(slice.length);
      std::ranges::fill(indices, -1);
      for_each_index(slice, schema_->format, [&](Count row, Count index) { indices[row] = index; });
      const auto entry_of = [&](Count row) { return indices[row]; };
      encode_rows(entries, value_format(), slice.length, entry_of, encoder, codes);
    } else {
      const Scratch<std::int32_t> entry_codes(entries.length);
      encode_all(entries, entry_codes.data());
      const ElementType type = element_type(schema_->format).value();
      look_up<std::int32_t>(entry_codes, Column("", type, as_chunk(slice, type)), codes);
    }
    codes += slice.length;
  }
}

void ArrowField::visit_strings(const std::function<void(const TextRows&, Count)>& visit) const {
  for (const Slice& slice : slices_) {
    with_strings(slice, value_format(), [&](const auto& text_at) {
      const auto read = [&](Count begin, Count count, Text* texts, std::string&) {
        const auto own_text_at = text_at;
        for (Count row = 0; row < count; ++row) texts[row] = own_text_at(begin + row);
      };
      visit(read, slice.length);
    });
  }
}

ArrowData::ArrowData(arrow::Schema& schema, arrow::Array& array) {
  arrays_.emplace_back(new arrow::Array{});
  std::swap(*schema_, schema);
  std::swap(*arrays_.back(), array);
}

ArrowData::ArrowData(arrow::Stream& stream) {
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* reason = stream.get_last_error(&stream);
    fail("An Arrow stream could not be read: ", reason ? reason : "it gave no reason");
  };
  check(stream.get_schema(&stream, schema_.get()));
  do {
    arrays_.emplace_back(new arrow::Array{});
    check(stream.get_next(&stream, arrays_.back().get()));
  } while (arrays_.back()->release);
  arrays_.pop_back();
}

ArrowField ArrowData::whole() const {
  std::vector<Slice> slices;
  for (const auto& array : arrays_) slices.push_back(all_of(*array));
  return {*schema_, std::move(slices)};
}

std::vector<ArrowField> ArrowData::columns() const {
  if (!is_table()) return {whole()};
  std::vector<ArrowField> fields;
  for (Count column = 0; column < schema_->n_children; ++column) {
    std::vector<Slice> slices;
    for (const auto& batch : arrays_) {
      const arrow::Array* child = batch->children[column];
      slices.push_back({child, child->offset + batch->offset, batch->length});
    }
    fields.emplace_back(*schema_->children[column], std::move(slices));
  }
  return fields;
}

}  // namespace metricore
