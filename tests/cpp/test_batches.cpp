#include "metricore/analysis/monitoring/tallies.hpp"
#include "metricore/engine/partitions.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

TEST_CASE("partitions hold the negatives and then the positives, each in their order") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const auto labels = random.below<std::int8_t>(rows, 2);
    const auto scores = random.between<float>(rows, -1, 1);
    Values expected;
    for (const int side : {0, 1}) {
      for (Count row = 0; row < rows; ++row) {
        if (labels[row] == side) expected.push_back(scores[row] * weights.values[row]);
      }
    }
    const auto compute = [&] {
      std::vector<float> partitioned(rows);
      Values products(rows, 1);
      partition_by_class({{column(labels), Count{1}, Count{0}}, column(scores), weights.given()},
                         {ElementType::float32, partitioned.data(), products.data(), rows});
      for (Count row = 0; row < rows; ++row) products[row] *= partitioned[row];
      return products;
    };
    check_everywhere(compute, expected, 0);
  });
}

TEST_CASE("rows are scattered between borders, and those on a border are weighed") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const Values values = random.below<double>(rows, 50);
    Values borders = {41, 30.5, 20, 19, 3}, expected;
    double above = INFINITY;
    for (const double border : borders) {
      std::ranges::copy_if(values, std::back_inserter(expected),
                           [=](double value) { return border < value && value < above; });
      above = border;
    }
    std::ranges::copy_if(values, std::back_inserter(expected), [=](double v) { return v < above; });
    expected.resize(rows);
    for (const double border : borders) {
      expected.push_back(weights.sum([&](Count row) { return values[row] == border; }));
    }
    const auto compute = [&] {
      Values scattered(rows), scattered_weights(rows);
      const ScatteredRows found = scatter_to_ranges(
          column(values), weights.given(), {ElementType::float64, borders.data(), nullptr, 5},
          {ElementType::float64, scattered.data(), scattered_weights.data(), rows});
      scattered.insert(scattered.end(), found.at.begin(), found.at.end());
      return scattered;
    };
    check_everywhere(compute, expected);
  });
}

TEST_CASE("each period's numbers are counted against the edges, and summed") {
  Random random;
  for_each_size([&](Count rows) {
    const auto periods = random.below(rows, 4);  // The last code stands for no period.
    const Values edges = {0.2, 0.5};
    Values values = random.between(rows, 0, 1), expected(12);
    for (Count row = 0; row < rows; ++row) {
      if (values[row] > 0.9) values[row] = NAN;
      if (periods[row] == 3 || std::isnan(values[row])) continue;
      double* const counts = &expected[3 * periods[row]];
      counts[0] += 1, counts[1] += values[row] > edges[0], counts[2] += values[row] > edges[1];
      expected[9 + periods[row]] += values[row];
    }
    const auto compute = [&] {
      std::vector<NumberSummary> summaries;
      const std::vector<Count> counts =
          tally_numbers(PeriodRows({column(periods), {}, {0, 1, 2, 3}}), column(values), {},
                        column(edges), summaries);
      Values found(counts.begin(), counts.end());
      for (const NumberSummary& summary : summaries) found.push_back(summary.sum.value());
      return found;
    };
    check_everywhere(compute, expected);
  });
}

}  // namespace
}  // namespace metricore::tests
