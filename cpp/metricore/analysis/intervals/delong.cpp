#include "metricore/analysis/intervals/delong.hpp"

#include <cmath>

#include "metricore/analysis/intervals/placements.hpp"
#include "metricore/kernels/intervals/row_terms.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::intervals {
namespace {

using Models = std::vector<std::unique_ptr<Placements>>;

/// Influences are taken about an estimated mean, which leaves their squares too small by this
/// factor.
double bessel(Count units) {
  return units < 2 ? NAN : static_cast<double>(units) / static_cast<double>(units - 1);
}

/// What has a variance: a model's AUC, less that of the first model if `is_difference`.
struct Contrast {
  Count model;
  bool is_difference;
};

/// The variance of each contrast, and the number of units.
using Variances = std::pair<std::vector<double>, Count>;

Variances over_rows(const ScoredRows& rows, const Models& models,
                    const std::vector<Contrast>& contrasts) {
  const ThreadPool pool(rows.size());
  const Count width = std::ssize(contrasts), partitions = 2 * ceil_div(rows.size(), kMorselRows);
  const Count longest = std::min(rows.size(), kMorselRows);
  struct alignas(64) Worker {
    ClassSplit<std::int64_t> wide;
    ClassSplit<std::int32_t> narrow;
    Scratch<double> first, later;
  };
  std::vector<Worker> workers(pool.size());
  std::vector<double> squares(partitions * width);
  std::vector<Count> sizes(partitions);
  pool.run_spans(rows.size(), kMorselRows, [&](Count begin, Count end, int index) {
    Worker& worker = workers[index];
    std::array<const double*, 2> weights{};
    // Weights come in the order of the placements when they are split as the scores were.
    const auto split_weights = [&](auto& split) {
      split.read(rows, begin, end);
      weights = {split.of[kNegative].weights.data(), split.of[kPositive].weights.data()};
    };
    if (rows.weights) {
      size_of(rows.scores.type()) == 8 ? split_weights(worker.wide) : split_weights(worker.narrow);
    }
    double *const first = worker.first.at_least(longest), *const later =
                                                              worker.later.at_least(longest);
    for (const Side side : kSides) {
      const Count morsel = begin / kMorselRows, partition = 2 * morsel + side;
      for (Count term = 0; term < width; ++term) {
        const auto [model, is_difference] = contrasts[term];
        double* const own = model == 0 ? first : later;
        if (!is_difference) sizes[partition] = models[model]->read(morsel, side, own);
        const double center = models[model]->auc() - (is_difference ? models[0]->auc() : 0);
        double sums[kInfluenceSums];
        kernels<RowTermKernels>().sum_influences(
            {own, is_difference ? first : nullptr, weights[side], sizes[partition]}, center,
            1 / models[0]->weight_of(side), sums);
        squares[partition * width + term] = sums[kSquaredInfluences];
      }
    }
  });

  Variances found{std::vector<double>(width), 0};
  for (const Side side : kSides) {
    Count units = 0;
    for (Count partition = side; partition < partitions; partition += 2) units += sizes[partition];
    for (Count term = 0; term < width; ++term) {
      CompensatedSum sum;
      for (Count partition = side; partition < partitions; partition += 2)
        sum.add(squares[partition * width + term]);
      found.first[term] += bessel(units) * sum.value();
    }
    found.second += units;
  }
  return found;
}

/// The influences of one cluster's negative and positive rows.
struct ClusterInfluences {
  double of[2] = {};
  bool has[2] = {};
};

std::vector<ClusterInfluences> influence_by_cluster(const ScoredRows& rows, const Placements& model,
                                                    const Numbering& clusters) {
  // Codes come in the order of the placements when they are split as the scores were.
  const ScoredRows coded(rows.labels, clusters.codes, rows.weights);
  ClassSplit<std::int32_t> split;
  const Scratch<double> placements(std::min(rows.size(), kMorselRows));
  std::vector<ClusterInfluences> influences(clusters.count);
  const auto cluster_of = [&](std::int32_t key) -> ClusterInfluences& {
    return influences[clusters.checked(score_of<std::int32_t>(key))];
  };
  for (Count begin = 0; begin < rows.size(); begin += kMorselRows) {
    split.read(coded, begin, std::min(rows.size(), begin + kMorselRows));
    for (const Side side : kSides) {
      const auto& [keys, weights, size] = split.of[side];
      if (model.read(begin / kMorselRows, side, placements.data()) != size) fail_on_changed_input();
      const double scale = 1 / model.weight_of(side), auc = model.auc();
      for (Count row = 0; row < size; ++row) {
        __builtin_prefetch(&cluster_of(keys[std::min(row + kRowsAhead, size - 1)]), 1);
        ClusterInfluences& cluster = cluster_of(keys[row]);
        cluster.of[side] += scale * (rows.weights ? weights[row] : 1) * (placements[row] - auc);
        cluster.has[side] = true;
      }
    }
    poll_interrupt();
  }
  return influences;
}

Variances over_clusters(const ScoredRows& rows, const Models& models,
                        const std::vector<Contrast>& contrasts, const Numbering& clusters) {
  std::vector<std::vector<ClusterInfluences>> influences(models.size());
  ThreadPool(rows.size()).run(std::ssize(models), [&](Count model, int) {
    influences[model] = influence_by_cluster(rows, *models[model], clusters);
  });
  Count with[2] = {}, units = 0;
  for (const ClusterInfluences& cluster : influences[0]) {
    for (const Side side : kSides) with[side] += cluster.has[side];
    units += cluster.has[kNegative] || cluster.has[kPositive];
  }

  std::vector<double> variances;
  for (const auto [model, is_difference] : contrasts) {
    CompensatedSum squares[2], squares_of_both;
    for (Count cluster = 0; cluster < clusters.count; ++cluster) {
      double both = 0;
      for (const Side side : kSides) {
        const double influence = influences[model][cluster].of[side] -
                                 (is_difference ? influences[0][cluster].of[side] : 0);
        squares[side].add(influence * influence);
        both += influence;
      }
      squares_of_both.add(both * both);
    }
    // Obuchowski's sum of two squares and a product, arranged so that no part is negative.
    double variance = bessel(units) * squares_of_both.value();
    for (const Side side : kSides) {
      variance += (bessel(with[side]) - bessel(units)) * squares[side].value();
    }
    variances.push_back(variance);
  }
  return {variances, units};
}

}  // namespace

DelongResult delong(std::span<const ScoredRows> scored, const std::optional<Numbering>& clusters) {
  if (clusters) require_same_length(scored[0].labels.column, clusters->codes);
  DelongResult result;
  Models models;
  std::vector<Contrast> contrasts;
  for (const ScoredRows& rows : scored) {
    require_same_length(scored[0].scores, rows.scores);
    contrasts.push_back({std::ssize(models), false});
    if (!models.empty()) contrasts.push_back({std::ssize(models), true});
    result.aucs.push_back(models.emplace_back(Placements::of(rows))->auc());
  }
  const auto [variances, units] = clusters ? over_clusters(scored[0], models, contrasts, *clusters)
                                           : over_rows(scored[0], models, contrasts);
  for (std::size_t term = 0; term < contrasts.size(); ++term) {
    auto& list = contrasts[term].is_difference ? result.difference_variances : result.variances;
    list.push_back(variances[term]);
  }
  result.units = units;
  return result;
}

}  // namespace metricore::intervals
