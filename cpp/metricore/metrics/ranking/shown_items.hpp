#pragma once

// Catalogue coverage: which items are in some user's top k.

#include <vector>

#include "metricore/metrics/ranking/shortlist.hpp"

namespace metricore::ranking {

struct CoverageRule {
  Count k;
  /// For a tie across rank k: whether the lower ids are shown. Otherwise all orders are equally
  /// likely, for each user independently, and an item counts with its chance of being shown.
  bool shows_lower_ids;
};

/// For some of the users. How they are shared out among several of these changes no bit.
class ShownItems {
 public:
  ShownItems(Count catalogue, CoverageRule rule) : rule_(rule), is_shown_(catalogue) {}

  /// `list` holds the user's top k, with its ties.
  void add(Shortlist& list);

  void merge(const ShownItems& other);

  /// The expected number of items that are shown.
  double count() const;

  /// The users who have a tie across rank k.
  Count tied() const { return tied_; }

 private:
  CoverageRule rule_;
  std::vector<std::uint8_t> is_shown_;
  // For each item, -log of the chance that no tie shows it. In fixed point, since integers add up
  // alike in any order. Empty until there is a tie.
  std::vector<WideCount> hazards_;
  Count tied_ = 0;
};

}  // namespace metricore::ranking
