#pragma once

// Documents by query, each with a number: the grades of qrels, or the scores of a run.

#include <string>
#include <string_view>
#include <vector>

#include "metricore/metrics/ranking/text_index.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore::ranking {

struct ListedDocument {
  std::string_view document;
  double value;
};

class Listing {
 public:
  virtual ~Listing() = default;

  /// The ids of the queries, in the order of their first entries.
  const std::vector<std::string_view>& queries() const { return queries_.distinct(); }

  /// The most entries that a query has.
  Count longest() const { return longest_; }

  /// The number of entries.
  Count size() const { return size_; }

  /// Replaces `entries` with those of a query, in their order. Any thread may call it.
  virtual void read(Count query, std::vector<ListedDocument>& entries) const = 0;

  /// Where an entry came from, for a message.
  virtual std::string place_of(Count query, const ListedDocument& entry) const = 0;

 protected:
  TextIndex queries_;
  Count longest_ = 0;
  Count size_ = 0;
};

/// Entries that were parsed already. The text that it is given must outlive it.
class HeldListing : public Listing {
 public:
  explicit HeldListing(std::string name) : name_(std::move(name)) {}

  void add(std::string_view query, std::vector<ListedDocument> entries);

  void read(Count query, std::vector<ListedDocument>& entries) const override {
    entries = entries_[query];
  }
  std::string place_of(Count query, const ListedDocument& entry) const override;

 private:
  std::string name_;
  std::vector<std::vector<ListedDocument>> entries_;
};

/// Users' text for a message: in quotes, cut short, and with all but printable ASCII spelled out.
std::string quoted_text(std::string_view text);

}  // namespace metricore::ranking
