#include "metricore/columns/arrow_data.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/columns/private_copy.hpp"
#include "metricore/columns/text_encoder.hpp"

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
        fail("An Arrow dictionary has no entry ", index[row], ", which one of its rows names.");
      }
      visit(begin + row, index[row]);
    }
  }
}

void encode(const Slice& slice, std::string_view format, TextEncoder& encoder,
            std::int32_t* codes) {
  const arrow::Array& array = *slice.array;
  const auto encode_rows = [&](const auto& string_at) {
    for (Count row = 0; row < slice.length; ++row) {
      codes[row] = is_null(slice, row) ? 0 : encoder.encode(string_at(slice.offset + row));
      if (row % 65'536 == 0) poll_interrupt();
    }
  };
  const auto between = [&](const auto* offsets) {
    return [offsets, text = buffer<char>(array, 2)](Count row) {
      return std::string_view(text + offsets[row], offsets[row + 1] - offsets[row]);
    };
  };
  if (format == "u" || format == "z") return encode_rows(between(buffer<std::int32_t>(array, 1)));
  if (format == "U" || format == "Z") return encode_rows(between(buffer<std::int64_t>(array, 1)));
  encode_rows([&](Count row) {
    const arrow::View& view = buffer<arrow::View>(array, 1)[row];
    const char* text = view.length <= 12 ? reinterpret_cast<const char*>(&view) + sizeof view.length
                                         : buffer<char>(array, 2 + view.buffer) + view.offset;
    return std::string_view(text, view.length);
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

std::vector<std::string_view> ArrowField::encode_strings(std::int32_t* codes) const {
  TextEncoder encoder;
  if (!is_dictionary()) {
    encoder.encode_all(size_, codes, [&](TextEncoder& own, Count begin, Count end) {
      Count start = 0;
      for (const Slice& slice : slices_) {
        const Count first = std::max(begin, start), last = std::min(end, start + slice.length);
        if (first < last) {
          const Slice part = {slice.array, slice.offset + first - start, last - first};
          encode(part, value_format(), own, codes + first);
        }
        start += slice.length;
      }
    });
    return encoder.distinct();
  }
  for (const Slice& slice : slices_) {
    std::vector<std::int32_t> entry_codes(slice.array->dictionary->length);
    encode(all_of(*slice.array->dictionary), value_format(), encoder, entry_codes.data());
    for_each_index(slice, schema_->format,
                   [&](Count row, Count index) { codes[row] = entry_codes[index]; });
    codes += slice.length;
  }
  return encoder.distinct();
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
