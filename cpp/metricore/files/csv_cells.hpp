#pragma once

// The cells of CSV text. A quote opens a cell only as its first character, a doubled one stands for
// itself, and a quoted cell may hold delimiters and line ends. A line ends at CR or LF.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "metricore/runtime/scratch.hpp"

namespace metricore::files {

/// Laid out as Arrow's strings are.
struct TextColumn {
  std::unique_ptr<std::uint8_t[]> validity;
  std::unique_ptr<std::int32_t[]> offsets;
  std::unique_ptr<char[]> bytes;
  Count nulls = 0;
};

class CsvCells {
 public:
  /// `text` is UTF-8, ends with a line end, and must outlive it. Empty lines are no rows, nor are
  /// lines with another number of cells than `width`.
  CsvCells(std::string_view text, char delimiter, Count width);

  Count rows() const { return rows_; }

  /// Whether a line that is not blank has another number of cells.
  bool has_uneven_rows() const { return has_uneven_rows_; }

  /// Whether a row has no visible ASCII character but quotes and delimiters.
  bool may_have_blank_rows() const { return may_have_blank_rows_; }

  /// The first quote that is never closed, or that swallows lines up to some unrelated quote.
  std::optional<Count> stray_quote() const { return stray_quote_; }

  /// The cells without their quotes. Those that are empty or one of `nulls` are null.
  TextColumn column(Count place, std::span<const std::string> nulls) const;

 private:
  const std::uint32_t* skip_quoted(const std::uint32_t* opening, const std::uint32_t* last);
  bool is_visible(char byte) const;
  bool is_blank(std::string_view line) const;

  std::string_view text_;
  char delimiter_;
  Count width_;
  Scratch<std::uint32_t> row_starts_;
  Scratch<std::uint32_t> cell_ends_;  // Row after row.
  Count rows_ = 0;
  bool has_uneven_rows_ = false;
  bool may_have_blank_rows_ = false;
  bool has_plain_quotes_ = true;  // Each quoted cell has two, and ends with the second.
  std::optional<Count> stray_quote_;
};

}  // namespace metricore::files
