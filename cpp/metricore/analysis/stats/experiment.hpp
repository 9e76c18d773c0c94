#pragma once

// The sums behind the tests of two rates: an A/B test, and McNemar's test of two classifiers.

#include <array>
#include <optional>

#include "metricore/primitives/label_codes.hpp"

namespace metricore::stats {

struct Experiment {
  Column successes;
  std::optional<Column> trials;    // Without them, a row is one trial.
  const LabelCodes& variants;      // 0 or 1.
  std::optional<Column> clusters;  // Without them, a row is one unit.
};

struct Arm {
  double units = 0;
  double active_units = 0;  // Those with a trial.
  double trials = 0;
  double rate = 0;         // Successes per trial; zero without trials.
  double squares = 0;      // Over units, of successes - rate * trials.
  bool is_binary = false;  // Whether each unit is one trial, that succeeds or fails.
};

/// Throws on negative numbers, successes without a trial, and a cluster that is in both variants.
std::array<Arm, 2> sum_arms(const Experiment& experiment);

/// How many rows the first classifier has right, how many the second has, and how many both have.
std::array<Count, 3> count_right(const LabelCodes& truth, const LabelCodes& first,
                                 const LabelCodes& second);

}  // namespace metricore::stats
