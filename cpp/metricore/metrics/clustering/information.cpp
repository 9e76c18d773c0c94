#include "metricore/metrics/clustering/information.hpp"

#include <algorithm>

#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::clustering {
namespace {

struct InformationSum {
  CompensatedSum mutual, true_given_pred, pred_given_true;

  void add(const Information& term, double times = 1) {
    mutual.add(times * term.mutual);
    true_given_pred.add(times * term.true_given_pred);
    pred_given_true.add(times * term.pred_given_true);
  }

  Information over(double divisor) const {
    return {mutual.value() / divisor, true_given_pred.value() / divisor,
            pred_given_true.value() / divisor};
  }
};

/// The distinct positive sizes in increasing order, and how many groups have each.
struct SizeTally {
  std::vector<double> sizes, groups;

  explicit SizeTally(std::vector<Count> all) {
    std::ranges::sort(all);
    for (auto run = std::ranges::upper_bound(all, 0); run != all.end();) {
      const auto end = std::upper_bound(run, all.end(), *run);
      sizes.push_back(static_cast<double>(*run));
      groups.push_back(static_cast<double>(end - run));
      run = end;
    }
  }
};

}  // namespace

Information observed_information(const Contingency& table) {
  if (table.total == 0) return {};
  const auto total = static_cast<double>(table.total);
  const Count cells = std::ssize(table.cells);
  struct Block {
    Information information;
    WideCount size_products;
  };
  std::vector<Block> blocks(ceil_div(cells, kBlockRows));
  ThreadPool(cells, 8 * kBlockRows).run_spans(cells, kBlockRows, [&](Count begin, Count end, int) {
    double shared[kBlockRows], class_sizes[kBlockRows], cluster_sizes[kBlockRows];
    WideCount size_products = 0;
    for (Count i = 0; i < end - begin; ++i) {
      const auto [row, column, rows] = table.cells[begin + i];
      shared[i] = static_cast<double>(rows);
      class_sizes[i] = static_cast<double>(table.class_sizes[row]);
      cluster_sizes[i] = static_cast<double>(table.cluster_sizes[column]);
      size_products += static_cast<WideCount>(table.class_sizes[row]) * table.cluster_sizes[column];
    }
    blocks[begin / kBlockRows] = {kernels<InformationKernels>().observed(
                                      shared, class_sizes, cluster_sizes, end - begin, total),
                                  size_products};
  });

  InformationSum sum;
  WideCount empty_size_products = static_cast<WideCount>(table.total) * table.total;
  for (const Block& block : blocks) {
    sum.add(block.information);
    empty_size_products -= block.size_products;
  }
  // An empty cell's term is its mean count, so all of them are known without a visit.
  sum.mutual.add(static_cast<double>(empty_size_products) / total);
  return sum.over(total);
}

Information expected_information(const Contingency& table) {
  if (table.total == 0) return {};
  const auto total = static_cast<double>(table.total);
  const SizeTally classes(table.class_sizes), clusters(table.cluster_sizes);
  const Count height = std::ssize(classes.sizes), width = std::ssize(clusters.sizes);
  std::vector<Information> per_class(height);
  ThreadPool(height * width, 256).run(height, [&](Count row, int) {
    std::vector<Information> means(width);
    kernels<InformationKernels>().expected(classes.sizes[row], clusters.sizes.data(), width, total,
                                           means.data());
    InformationSum sum;
    for (Count column = 0; column < width; ++column)
      sum.add(means[column], clusters.groups[column]);
    per_class[row] = sum.over(1);
  });
  InformationSum sum;
  for (Count row = 0; row < height; ++row) sum.add(per_class[row], classes.groups[row]);
  return sum.over(total);
}

}  // namespace metricore::clustering
