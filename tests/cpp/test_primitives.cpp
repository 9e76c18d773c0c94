#include <map>
#include <numeric>

#include "metricore/kernels/common/elementary.hpp"
#include "metricore/primitives/groups.hpp"
#include "metricore/primitives/moments.hpp"
#include "metricore/primitives/quantile.hpp"
#include "metricore/primitives/read_once.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

TEST_CASE("a column is read backwards, with gaps and as packed bits") {
  const std::vector<std::int16_t> stored = Random().below<std::int16_t>(300, 1000);
  const auto* const bytes = reinterpret_cast<const std::byte*>(stored.data());
  const Column backwards("", ElementType::int16, Chunk{bytes + 598, -6, 100});
  const Column bits("", ElementType::bit, Chunk{bytes, 0, 100, 0, 3});
  double buffer[100];
  const double* values = backwards.read(0, 100, buffer);
  for (Count row = 0; row < 100; ++row) CHECK_EQ(values[row], stored[299 - 3 * row]);
  values = bits.read(0, 100, buffer);
  for (Count row = 0; row < 100; ++row) {
    CHECK_EQ(values[row], stored[(row + 3) / 16] >> (row + 3) % 16 & 1);
  }
}

TEST_CASE("groups keep the order of their rows") {
  Random random;
  for_each_size([&](Count rows) {
    for (const Count spacing : {Count{1}, Count{1} << 40}) {  // A table, and hashes.
      std::vector<Count> ids = random.below<Count>(rows, 1 + rows / 7);
      for (Count& id : ids) id *= spacing;
      std::vector<Count> order(rows);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](Count row) { return ids[row]; });
      const auto by_id = [&] {
        const Groups groups(column(ids));
        const Scratch<Count> numbers = groups.row_numbers();
        std::map<Count, Count> group_of;
        for (Count group = 0; group < groups.size(); ++group) {
          group_of[std::get<Count>(groups.id(group))] = group;
        }
        Values listed;
        for (const auto& [id, group] : group_of) {
          const Count* const starts = &groups.starts()[group];
          listed.insert(listed.end(), numbers.begin() + starts[0], numbers.begin() + starts[1]);
        }
        return listed;
      };
      check_everywhere(by_id, Values(order.begin(), order.end()), 0);
    }
  });
}

TEST_CASE("a quantile is where the sorted weights reach the share") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    constexpr double kShare = 0.3141592;
    const Values values = random.between(rows, -5, 5);
    std::map<double, double> sorted;
    for (Count row = 0; row < rows; ++row) sorted[values[row]] += weights.values[row];
    auto point = sorted.begin();
    for (double left = kShare * weights.total(); (left -= point->second) > 0;) ++point;
    const auto read = [&](Count begin, Count, double*) { return &values[begin]; };
    check_everywhere([&] { return Values{quantile(rows, read, weights.given(), kShare)}; },
                     {point->first}, 0);
  });
}

TEST_CASE("moments are sums about the mean") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const std::vector<float> x = random.between<float>(rows, 10, 20);
    const std::vector<Count> y = random.below<Count>(rows, 9);
    const double x_mean = weights.sum([&](Count row) { return x[row]; }) / weights.total();
    const double y_mean = weights.sum([&](Count row) { return y[row]; }) / weights.total();
    const auto compute = [&] {
      const JointMoments joint = joint_moments_of(column(x), column(y), weights.given());
      return Values{joint.first.mean.rounded, moments_of(column(x), weights.given()).squares,
                    joint.products};
    };
    check_everywhere(
        compute,
        {x_mean, weights.sum([&](Count row) { return std::pow(x[row] - x_mean, 2); }),
         weights.sum([&](Count row) { return (x[row] - x_mean) * (y[row] - y_mean); })},
        1e-11);
  });
}

TEST_CASE("the vector logarithm, exponential and power agree with the C library") {
  const Values x = Random().between(1024, 0, 30);
  const std::function<double(double)> functions[] = {
      [](double v) { return std::log(v); }, [](double v) { return std::log1p(v); },
      [](double v) { return std::exp(v); }, [](double v) { return std::expm1(v); },
      [](double v) { return std::pow(v, 1.7); }};
  Values expected;
  for (const auto& function : functions) {
    for (const double value : x) expected.push_back(function(value));
  }
  const auto compute = [&] {
    Values table(expected.size());
    kernels<ElementaryKernels>().tabulate(x.data(), std::ssize(x), 1.7, table.data());
    return table;
  };
  check_everywhere(compute, expected, 1e-14);
}

TEST_CASE("reading once meets every byte") {
  Random random;
  for_each_size([&](Count rows) {
    const auto bytes = random.below<std::uint8_t>(rows, 256);
    check_everywhere([&] { return Values{1.0 * read_once(bytes)}; },
                     {1.0 * std::accumulate(bytes.begin(), bytes.end(), 0, std::bit_xor{})}, 0);
  });
}

}  // namespace
}  // namespace metricore::tests
