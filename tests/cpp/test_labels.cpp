#include <map>

#include "metricore/analysis/stats/experiment.hpp"
#include "metricore/metrics/association/counts.hpp"
#include "metricore/metrics/classification/class_counts.hpp"
#include "metricore/metrics/classification/indicators.hpp"
#include "metricore/metrics/clustering/information.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

Values errors_and_hits(const std::vector<Outcomes>& classes) {
  Values flat;
  for (const Outcomes& own : classes) flat.insert(flat.end(), {own.fp, own.fn, own.tp});
  return flat;
}

TEST_CASE("each class's outcomes, for few classes and for many") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    for (const Count classes : {2, 5, 300}) {
      const auto truth = random.below<Count>(rows, classes);
      const auto predicted = random.below<float>(rows, classes);
      std::map<Count, Outcomes> slow;
      for (Count row = 0; row < rows; ++row) {
        const double weight = weights.values[row];
        (truth[row] == predicted[row] ? slow[truth[row]].tp : slow[truth[row]].fn) += weight;
        if (truth[row] != predicted[row]) slow[predicted[row]].fp += weight;
      }
      std::vector<Outcomes> expected;
      for (const auto& [label, outcomes] : slow) expected.push_back(outcomes);
      const auto compute = [&] {
        return errors_and_hits(
            try_count_classes(column(truth), column(predicted), weights.given()).value().outcomes);
      };
      check_everywhere(compute, errors_and_hits(expected));
    }
  });
}

TEST_CASE("each label's outcomes in a matrix of indicators") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    constexpr Count kLabels = 3;
    const auto truth = random.below<std::uint8_t>(rows * kLabels, 2);
    const auto predicted = random.below<std::uint8_t>(rows * kLabels, 2);
    Values expected;
    for (Count label = 0; label < kLabels; ++label) {
      for (const int outcome : {1, 2, 3}) {
        expected.push_back(weights.sum([&](Count row) {
          return 2 * truth[row * kLabels + label] + predicted[row * kLabels + label] == outcome;
        }));
      }
    }
    const auto pair = dense_indicators(matrix(truth, kLabels), matrix(predicted, kLabels));
    check_everywhere([&] { return errors_and_hits(pair->by_label(weights.given())); }, expected);
  });
}

TEST_CASE("mutual information, from dense and from sparse tables") {
  Random random;
  for_each_size([&](Count rows) {
    for (const Count classes : {Count{2}, 1 + rows / 3}) {
      const auto first = random.below(rows, classes), second = random.below(rows, classes);
      std::map<std::pair<int, int>, double> cells;
      Values first_sizes(classes), second_sizes(classes);
      for (Count row = 0; row < rows; ++row) {
        ++cells[{first[row], second[row]}], ++first_sizes[first[row]], ++second_sizes[second[row]];
      }
      double mutual = 0;
      for (const auto& [cell, size] : cells) {
        mutual +=
            size * std::log(size * rows / first_sizes[cell.first] / second_sizes[cell.second]);
      }
      const auto compute = [&] {
        const PairTable<Count> table = count_pairs(column(first), column(second));
        const clustering::Contingency contingency(table.cells, std::ssize(table.row_labels),
                                                  std::ssize(table.column_labels));
        return Values{observed_information(contingency).mutual};
      };
      check_everywhere(compute, {mutual / rows}, 1e-11);
    }
  });
}

TEST_CASE("expected information is the mean over all orders") {
  const std::vector<int> first = {0, 0, 0, 1, 1, 2, 2};
  std::vector<int> second = {0, 0, 1, 1, 1, 1, 2};
  const auto table = [&] {
    return clustering::Contingency(count_pairs(column(first), column(second)).cells, 3, 3);
  };
  double sum = 0, orders = 0;
  do {
    sum += observed_information(table()).mutual, ++orders;
  } while (std::next_permutation(second.begin(), second.end()));
  check_everywhere([&] { return Values{expected_information(table()).mutual}; }, {sum / orders});
}

TEST_CASE("the arms of an experiment") {
  Random random;
  for_each_size(
      [&](Count rows) {
        const auto variants = random.classes(rows, 2);
        const Values successes = random.between(rows, 0, 3);
        const RowWeights treated = {Values(variants.begin(), variants.end()), true};
        const double rate =
            treated.sum([&](Count row) { return successes[row]; }) / treated.total();
        const auto compute = [&] {
          const LabelCodes codes(column(variants));
          const stats::Arm arm = stats::sum_arms({column(successes), {}, codes, {}})[1];
          return Values{arm.units, arm.rate, arm.squares};
        };
        const auto square = [&](Count row) { return std::pow(successes[row] - rate, 2); };
        check_everywhere(compute, {treated.total(), rate, treated.sum(square)});
      },
      2);
}

TEST_CASE("the baskets that hold a set of items") {
  constexpr Count kItems = 5;
  const std::vector<Count> starts = {0, 1, 3, 6};
  const std::vector<std::int32_t> items = {4, 0, 1, 1, 2, 3};
  Random random;
  for_each_size([&](Count rows) {
    const auto baskets = random.below<std::uint8_t>(rows * kItems, 2);
    Values expected(3);
    for (Count row = 0; row < rows; ++row) {
      const std::uint8_t* const has = &baskets[row * kItems];
      expected[0] += has[4], expected[1] += has[0] & has[1],
          expected[2] += has[1] & has[2] & has[3];
    }
    const auto compute = [&] {
      const std::vector<Count> counts = association::count_itemsets(
          matrix(baskets, kItems), {column(starts), column(items), kItems});
      return Values(counts.begin(), counts.end());
    };
    check_everywhere(compute, expected, 0);
  });
}

}  // namespace
}  // namespace metricore::tests
