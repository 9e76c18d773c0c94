#include "metricore/files/csv_cells.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/files/text_positions.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::files {
namespace {

/// Copying this many bytes of any shorter cell takes no branch on its length.
constexpr std::size_t kShortCell = 32;

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// Returns the end of what it wrote. Whatever follows the closing quote stands as it is.
char* write_unquoted(std::string_view cell, char* out) {
  for (std::size_t at = 1; at < cell.size(); ++at) {
    if (cell[at] == '"' && (++at == cell.size() || cell[at] != '"')) {
      return std::copy(cell.begin() + at, cell.end(), out);
    }
    *out++ = cell[at];
  }
  return out;
}

}  // namespace

CsvCells::CsvCells(std::string_view text, char delimiter, Count width)
    : text_(text), delimiter_(delimiter), width_(width) {
  if (text.size() > std::numeric_limits<std::int32_t>::max() || width < 1 ||
      (!text.empty() && !is_line_end(text.back()))) {
    fail("A block of CSV text must have columns, less than 2 GB, and a line end as its last byte.");
  }
  const Count size = std::ssize(text);
  // The cells' ends overwrite the separators, of which they are some.
  std::uint32_t* next_end = cell_ends_.at_least(size + kPositionPadding);
  const std::uint32_t* const last =
      kernels<TextPositionKernels>().find_separators(text.data(), size, delimiter, next_end);
  std::uint32_t* const row_starts = row_starts_.at_least((last - next_end) / width + 1);

  std::uint32_t *row_ends = next_end, row_start = 0, cell_start = 0;
  Count rows = 0;
  for (const std::uint32_t* separator = next_end; separator < last; ++separator) {
    const std::uint32_t at = *separator;
    if (text[at] == '"') {
      if (at == cell_start) separator = skip_quoted(separator, last);
      continue;
    }
    *next_end++ = at;
    cell_start = at + 1;
    if (text[at] == delimiter) continue;

    const std::string_view line(text.data() + row_start, at - row_start);
    if (next_end - row_ends == width && !line.empty()) {
      row_starts[rows++] = row_start;
      row_ends = next_end;
      if (!is_visible(line[0]) &&
          std::ranges::none_of(line, [&](char byte) { return is_visible(byte); })) {
        may_have_blank_rows_ = true;
      }
    } else {
      if (!line.empty() && !is_blank(line)) has_uneven_rows_ = true;
      next_end = row_ends;
    }
    row_start = cell_start;
  }
  rows_ = rows;
}

/// Returns the separator that closes the quote, or the very last if none does.
inline const std::uint32_t* CsvCells::skip_quoted(const std::uint32_t* opening,
                                                  const std::uint32_t* last) {
  bool has_lines = false;
  for (const std::uint32_t* separator = opening + 1; separator < last; ++separator) {
    const char* const byte = &text_[*separator];
    if (*byte != '"') {
      has_lines |= is_line_end(*byte);
    } else if (byte[1] == '"') {  // A quote is never the last byte.
      ++separator;
      has_plain_quotes_ = false;
    } else {
      if (byte[1] != delimiter_ && !is_line_end(byte[1])) has_plain_quotes_ = false;
      if (has_lines && !stray_quote_) {
        const char* after = byte + 1;
        while (*after == ' ' && *after != delimiter_) ++after;
        if (*after != delimiter_ && !is_line_end(*after)) stray_quote_ = *opening;
      }
      return separator;
    }
  }
  if (!stray_quote_) stray_quote_ = *opening;
  return last - 1;
}

inline bool CsvCells::is_visible(char byte) const {
  return byte > ' ' && byte <= '~' && byte != '"' && byte != delimiter_;
}

/// Old programs end a file with the byte 1A.
bool CsvCells::is_blank(std::string_view line) const {
  constexpr std::string_view kBlanks = " \t\"\x1a", kNoBreakSpace = "\xc2\xa0";
  while (!line.empty()) {
    if (line.starts_with(kNoBreakSpace)) {
      line.remove_prefix(kNoBreakSpace.size());
    } else if (line[0] == delimiter_ || kBlanks.find(line[0]) != kBlanks.npos) {
      line.remove_prefix(1);
    } else {
      return false;
    }
  }
  return true;
}

TextColumn CsvCells::column(Count place, std::span<const std::string> nulls) const {
  if (place < 0 || place >= width_) fail("A row has no cell ", place, ".");
  std::array<bool, 256> may_start_null = {};
  for (const std::string& null : nulls) may_start_null[static_cast<unsigned char>(null[0])] = true;
  const auto is_null = [&](std::string_view value) {
    return value.empty() || (may_start_null[static_cast<unsigned char>(value[0])] &&
                             std::ranges::find(nulls, value) != nulls.end());
  };
  // Members would be loaded again after each byte that is written.
  const Count rows = rows_, width = width_, step = place == 0 ? 1 : width;
  const char *const text = text_.data(), *const text_end = text + text_.size();
  const std::uint32_t* const ends = cell_ends_.data() + place;
  const std::uint32_t* const starts = place == 0 ? row_starts_.data() : ends - 1;
  const auto cell = [=](Count row) {
    return std::string_view(text + starts[row * step] + (place > 0), text + ends[row * width]);
  };

  std::size_t size = 0;
  for (Count row = 0; row < rows; ++row) size += cell(row).size();
  TextColumn column = {std::unique_ptr<std::uint8_t[]>(new std::uint8_t[rows / 8 + 1]),
                       std::unique_ptr<std::int32_t[]>(new std::int32_t[rows + 1]),
                       std::unique_ptr<char[]>(new char[size + kShortCell])};
  std::fill_n(column.validity.get(), rows / 8 + 1, 0xff);
  std::int32_t* const offsets = column.offsets.get();
  char *const first = column.bytes.get(), *out = first;
  for (Count row = 0; row < rows; ++row) {
    offsets[row] = out - first;
    std::string_view value = cell(row);
    const bool is_quoted = *value.data() == '"';  // Even an empty cell has a byte after it.
    if (is_quoted && !has_plain_quotes_) {
      value = {out, write_unquoted(value, out)};
    } else {
      value = {value.data() + is_quoted, value.size() - 2 * is_quoted};
      if (value.size() <= kShortCell && text_end - value.data() >= Count{kShortCell}) {
        std::memcpy(out, value.data(), kShortCell);
      } else {
        std::memcpy(out, value.data(), value.size());
      }
    }
    if (is_null(value)) {
      column.validity[row / 8] ^= 1 << row % 8;
      ++column.nulls;
    } else {
      out += value.size();
    }
  }
  offsets[rows] = out - first;
  return column;
}

}  // namespace metricore::files
