#pragma once

// A qrels or run file. One pass finds the stretches of lines that belong to each query. They are
// parsed only when that query is read, so nothing is stored for each line of a sorted file.

#include <numeric>

#include "metricore/metrics/ranking/listing.hpp"

namespace metricore::ranking {

enum class TrecFormat {
  qrels,  // query iteration document grade
  run,    // query Q0 document rank score tag
};

class TrecFile : public Listing {
 public:
  /// `text` must outlive it. Blank lines and those that start with '#' are skipped.
  TrecFile(std::string name, std::string_view text, TrecFormat format);

  void read(Count query, std::vector<ListedDocument>& entries) const override;
  std::string place_of(Count query, const ListedDocument& entry) const override;

  /// Of the lines of a run read so far, how many go on after the tag.
  Count long_lines() const { return std::reduce(long_lines_.begin(), long_lines_.end()); }

 private:
  struct Stretch {
    const char* begin;
    const char* end;
    Count lines;
    Count query;
  };

  std::vector<Stretch> find_stretches(const char* begin, const char* end) const;
  double parse_value(std::string_view field) const;
  std::string place_of(const char* address) const;
  [[noreturn]] void fail_on_field_count(const char* line, int fields) const;

  std::string name_;
  std::string_view text_;
  TrecFormat format_;
  std::vector<Stretch> stretches_;         // Query after query.
  std::vector<Count> first_stretches_;     // Of each query, and then their number.
  mutable std::vector<Count> long_lines_;  // By query, since one may be read again.
};

}  // namespace metricore::ranking
