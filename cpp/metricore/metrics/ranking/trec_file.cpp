#include "metricore/metrics/ranking/trec_file.hpp"

#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/ranking/text_fields.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {
namespace {

constexpr Count kPieceBytes = 1 << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
bool is_blank(char byte) { return static_cast<unsigned char>(byte) <= ' '; }

/// Files that were joined have a byte order mark where each of them began.
const char* skip_to_field(const char* text, const char* end) {
  for (;; text += kByteOrderMark.size()) {
    text = std::find_if_not(text, end, is_blank);
    if (!std::string_view(text, end).starts_with(kByteOrderMark)) return text;
  }
}

std::string_view field_at(const char* text, const char* end) {
  return {text, std::find_if(text, end, is_blank)};
}

/// R and spreadsheets put text in quotes, and such an id would match nothing.
std::string_view unquoted(std::string_view field) {
  const bool is_quoted = field.starts_with('"') && field.size() > 2 && field.ends_with('"');
  return is_quoted ? field.substr(1, field.size() - 2) : field;
}

std::string_view field_of(const LineFields& fields, int index) {
  return unquoted({fields.borders[2 * index], fields.borders[2 * index + 1]});
}

std::optional<double> number_in(std::string_view field) {
  const char* const end = field.data() + field.size();
  const bool has_plus = field.starts_with('+') && !field.starts_with("+-");
  double value;
  const auto [stop, error] = std::from_chars(field.data() + has_plus, end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

/// A run's line may go on after its tag. But a space within an id also makes for more fields, and
/// moves other things to where the rank, the score and the tag belong.
bool ends_in_comment(const LineFields& fields) {
  return number_in(field_of(fields, 3)) && !number_in(field_of(fields, 5));
}

}  // namespace

TrecFile::TrecFile(std::string name, std::string_view text, TrecFormat format)
    : name_(std::move(name)), text_(text), format_(format) {
  const char* const end = text.data() + text.size();
  const auto next_line = [&](Count offset) {
    const auto find_line_end = kernels<TextFieldKernels>().find_line_end;
    return offset == 0 ? text.data() : find_line_end(text.data() + offset, end);
  };
  std::vector<std::vector<Stretch>> pieces(ceil_div(text.size(), kPieceBytes));
  ThreadPool(text.size(), kPieceBytes)
      .run_spans(text.size(), kPieceBytes, [&](Count from, Count to, int) {
        pieces[from / kPieceBytes] = find_stretches(next_line(from), next_line(to));
      });

  std::vector<Count> lines;
  first_stretches_ = {0};
  for (std::vector<Stretch>& piece : pieces) {
    for (Stretch& stretch : piece) {
      stretch.query = queries_.encode(unquoted(field_at(stretch.begin, stretch.end)));
      lines.resize(queries().size());
      first_stretches_.resize(queries().size() + 1);
      longest_ = std::max(longest_, lines[stretch.query] += stretch.lines);
      size_ += stretch.lines;
      ++first_stretches_[stretch.query + 1];
    }
    poll_interrupt();
  }
  std::partial_sum(first_stretches_.begin(), first_stretches_.end(), first_stretches_.begin());
  long_lines_.resize(queries().size());
  stretches_.resize(first_stretches_.back());
  std::vector<Count> next = first_stretches_;
  for (const std::vector<Stretch>& piece : pieces) {
    for (const Stretch& stretch : piece) stretches_[next[stretch.query]++] = stretch;
  }
}

auto TrecFile::find_stretches(const char* begin, const char* end) const -> std::vector<Stretch> {
  const auto find_line_end = kernels<TextFieldKernels>().find_line_end;
  std::vector<Stretch> stretches;
  std::string_view prefix;  // The open stretch's query, and the blank after it.
  for (const char* line = skip_to_field(begin, end); line < end;) {
    const char* const line_end = find_line_end(line, end);
    if (*line == '#') {
      prefix = {};
    } else if (!prefix.empty() && std::string_view(line, line_end).starts_with(prefix)) {
      stretches.back().end = line_end;
      ++stretches.back().lines;
    } else {
      const std::string_view query = field_at(line, line_end);
      if (line + query.size() == line_end) fail_on_field_count(line, 1);
      prefix = {line, query.size() + 1};
      stretches.push_back({line, line_end, 1, 0});
    }
    line = skip_to_field(line_end, end);
  }
  return stretches;
}

void TrecFile::read(Count query, std::vector<ListedDocument>& entries) const {
  const auto split_line = kernels<TextFieldKernels>().split_line;
  const bool is_run = format_ == TrecFormat::run;
  const int expected = is_run ? 6 : 4, value_field = is_run ? 4 : 3;
  const char* const text_end = text_.data() + text_.size();
  entries.clear();
  Count long_lines = 0;
  LineFields fields;
  for (Count at = first_stretches_[query]; at < first_stretches_[query + 1]; ++at) {
    const Stretch& stretch = stretches_[at];
    for (const char* line = stretch.begin; line < stretch.end;) {
      const char* const line_end = split_line(line, text_end, fields);
      if (fields.count != expected) {
        const bool is_long = is_run && fields.count > expected && ends_in_comment(fields);
        if (!is_long) fail_on_field_count(line, fields.count);
        ++long_lines;
      }
      entries.push_back({field_of(fields, 2), parse_value(field_of(fields, value_field))});
      line = skip_to_field(line_end, stretch.end);
    }
  }
  if (long_lines > 0) long_lines_[query] = long_lines;
}

double TrecFile::parse_value(std::string_view field) const {
  if (const std::optional<double> value = number_in(field)) return *value;
  fail(place_of(field.data()), " has ", quoted_text(field), " for its ",
       format_ == TrecFormat::run ? "score. Write a number such as -1.5 or 2e-3"
                                  : "grade. Write a whole number",
       ", or remove the line if it is a header.");
}

std::string TrecFile::place_of(Count, const ListedDocument& entry) const {
  return place_of(entry.document.data());
}

std::string TrecFile::place_of(const char* address) const {
  Count line = 1;
  for (const char* byte = text_.data(); byte < address; ++byte) {
    line += *byte == '\n' || (*byte == '\r' && byte[1] != '\n');
  }
  return message("line ", line, " of ", name_);
}

void TrecFile::fail_on_field_count(const char* line, int fields) const {
  const std::string_view text(line, std::find_if(line, text_.data() + text_.size(), is_line_end));
  fail(place_of(line), " has ", fields, fields == kMostFields ? " or more" : "",
       fields == 1 ? " field: " : " fields: ", quoted_text(text), ". ",
       format_ == TrecFormat::run ? "A run needs 'query Q0 document rank score tag'"
                                  : "Qrels need 'query iteration document grade'",
       " on each line, parted by spaces or tabs, and none of those within an id.");
}

}  // namespace metricore::ranking
