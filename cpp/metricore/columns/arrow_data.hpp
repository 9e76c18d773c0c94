#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "metricore/columns/arrow_abi.hpp"
#include "metricore/columns/column.hpp"
#include "metricore/columns/text_encoder.hpp"

namespace metricore {

/// One Arrow column, chunk by chunk. It views memory that an ArrowData owns.
class ArrowField {
 public:
  /// `length` rows of `array`, from `offset` in its buffers.
  struct Slice {
    const arrow::Array* array;
    Count offset;
    Count length;
  };

  ArrowField(const arrow::Schema& schema, std::vector<Slice> slices);

  Count size() const { return size_; }

  /// The type of its numbers, if it holds numbers; a dictionary's values count.
  std::optional<ElementType> number_type() const;
  bool holds_text() const;
  bool holds_bytes() const;
  bool is_dictionary() const { return schema_->dictionary != nullptr; }

  void require_no_nulls(std::string_view name) const;

  /// Whether any row may be null, and a flag for each row that is not.
  bool is_nullable() const;
  void mark_present(std::uint8_t* flags) const;

  /// The numbers where they lie; for a dictionary, its indices.
  std::vector<Chunk> chunks() const;

  /// Writes a dictionary's numbers, `size_of(*number_type())` bytes a row.
  void decode_numbers(std::byte* out) const;

  /// Writes a code for each row's text or bytes.
  void encode_strings(TextEncoder& encoder, std::int32_t* codes) const;

  /// Calls `visit(rows, count)` for each chunk of text or bytes. Not for dictionaries or nulls.
  void visit_strings(const std::function<void(const TextRows&, Count)>& visit) const;

 private:
  std::string_view value_format() const;

  const arrow::Schema* schema_;
  std::vector<Slice> slices_;
  Count size_ = 0;
};

/// Takes over what an Arrow producer exported, and releases it in the end.
class ArrowData {
 public:
  ArrowData(arrow::Schema& schema, arrow::Array& array);
  explicit ArrowData(arrow::Stream& stream);

  /// Whether the data has named columns, rather than being one.
  bool is_table() const { return std::string_view(schema_->format) == "+s"; }
  ArrowField whole() const;
  std::vector<ArrowField> columns() const;

 private:
  struct Release {
    template <class Exported>
    void operator()(Exported* exported) const {
      if (exported->release) exported->release(exported);
      delete exported;
    }
  };

  std::unique_ptr<arrow::Schema, Release> schema_{new arrow::Schema{}};
  std::vector<std::unique_ptr<arrow::Array, Release>> arrays_;
};

}  // namespace metricore
