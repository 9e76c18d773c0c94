#include "metricore/metrics/ranking/shown_items.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "metricore/primitives/compensated_sum.hpp"

namespace metricore::ranking {
namespace {

// It keeps every digit of a chance of 2^-32, and leaves room for 2^38 users.
constexpr double kHazardUnit = 0x1p-85;

}  // namespace

void ShownItems::add(Shortlist& list) {
  const std::span scores(list.ranked().scores, list.ranked().count);
  const Count* const items = list.items();
  const double border = std::ssize(scores) > rule_.k ? list.score_at(rule_.k)
                                                     : -std::numeric_limits<double>::infinity();
  Count places = rule_.k, at_border = 0;
  for (const double score : scores) {
    places -= score > border;
    at_border += score == border;
  }
  tied_ += at_border > places;

  if (at_border <= places || rule_.shows_lower_ids) {
    for (std::size_t at = 0; at < scores.size(); ++at) {
      is_shown_[items[at]] |= scores[at] > border || (scores[at] == border && places-- > 0);
    }
    return;
  }
  hazards_.resize(is_shown_.size());
  const auto hazard = WideCount(-std::log1p(-double(places) / at_border) / kHazardUnit);
  for (std::size_t at = 0; at < scores.size(); ++at) {
    is_shown_[items[at]] |= scores[at] > border;
    if (scores[at] == border) hazards_[items[at]] += hazard;
  }
}

void ShownItems::merge(const ShownItems& other) {
  tied_ += other.tied_;
  for (std::size_t item = 0; item < is_shown_.size(); ++item) {
    is_shown_[item] |= other.is_shown_[item];
  }
  hazards_.resize(std::max(hazards_.size(), other.hazards_.size()));
  for (std::size_t item = 0; item < other.hazards_.size(); ++item) {
    hazards_[item] += other.hazards_[item];
  }
}

double ShownItems::count() const {
  CompensatedSum sum;
  sum.add(std::ranges::count(is_shown_, 1));
  for (std::size_t item = 0; item < hazards_.size(); ++item) {
    if (!is_shown_[item]) sum.add(-std::expm1(-kHazardUnit * double(hazards_[item])));
  }
  return sum.value();
}

}  // namespace metricore::ranking
