#include "metricore/analysis/intervals/delong.hpp"

#include "metricore/analysis/intervals/placements.hpp"
#include "metricore/kernels/intervals/row_terms.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::intervals {
namespace {

using Models = std::vector<std::unique_ptr<Placements>>;

/// What has a variance: a model's AUC, less that of the first model if `is_difference`.
struct Contrast {
  Count model;
  bool is_difference;
};

std::vector<Contrast> contrasts_of(Count models) {
  std::vector<Contrast> contrasts;
  for (Count model = 0; model < models; ++model) {
    contrasts.push_back({model, false});
    if (model > 0) contrasts.push_back({model, true});
  }
  return contrasts;
}

void append(InfluenceSums& sums, Contrast contrast, const ByClass& squares) {
  (contrast.is_difference ? sums.of_differences : sums.of_aucs).push_back(squares);
}

InfluenceSums over_rows(const ScoredRows& rows, const Models& models) {
  const std::vector<Contrast> contrasts = contrasts_of(std::ssize(models));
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

  const auto by_class = [&](const auto& of_partition) {
    CompensatedSum sums[2];
    for (Count partition = 0; partition < partitions; ++partition) {
      sums[partition % 2].add(static_cast<double>(of_partition(partition)));
    }
    return ByClass{sums[0].value(), sums[1].value(), sums[0].value() + sums[1].value()};
  };
  InfluenceSums found;
  found.units = by_class([&](Count partition) { return sizes[partition]; });
  for (Count term = 0; term < width; ++term) {
    append(found, contrasts[term],
           by_class([&](Count partition) { return squares[partition * width + term]; }));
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

std::vector<ClusterInfluences> influence_by_cluster(const RowInfluences& rows) {
  require_same_length(rows.influences, rows.is_positive);
  require_same_length(rows.influences, rows.units.codes);
  std::vector<ClusterInfluences> influences(rows.units.count);
  for (Count begin = 0; begin < rows.influences.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, rows.influences.size() - begin);
    double buffer[kBlockRows];
    std::int32_t mark_buffer[kBlockRows], code_buffer[kBlockRows];
    const double* const values = rows.influences.read(begin, count, buffer);
    const std::int32_t* const marks = rows.is_positive.read(begin, count, mark_buffer);
    const std::int32_t* const codes = rows.units.codes.read(begin, count, code_buffer);
    for (Count row = 0; row < count; ++row) {
      ClusterInfluences& cluster = influences[rows.units.checked(codes[row])];
      cluster.of[marks[row] != 0] += values[row];
      cluster.has[marks[row] != 0] = true;
    }
    poll_interrupt();
  }
  return influences;
}

/// `influences_of(model)` gives those of each of the same clusters.
template <class InfluencesOf>
InfluenceSums over_clusters(Count rows, Count models, const InfluencesOf& influences_of) {
  std::vector<std::vector<ClusterInfluences>> influences(models);
  ThreadPool(rows).run(models, [&](Count model, int) { influences[model] = influences_of(model); });
  InfluenceSums found;
  for (const ClusterInfluences& cluster : influences[0]) {
    for (const Side side : kSides) found.units[side] += cluster.has[side];
    found.units[kBothClasses] += cluster.has[kNegative] || cluster.has[kPositive];
  }
  for (const Contrast contrast : contrasts_of(models)) {
    CompensatedSum squares[3];
    for (std::size_t cluster = 0; cluster < influences[0].size(); ++cluster) {
      double both = 0;
      for (const Side side : kSides) {
        const double influence = influences[contrast.model][cluster].of[side] -
                                 (contrast.is_difference ? influences[0][cluster].of[side] : 0);
        squares[side].add(influence * influence);
        both += influence;
      }
      squares[kBothClasses].add(both * both);
    }
    append(found, contrast, {squares[0].value(), squares[1].value(), squares[2].value()});
  }
  return found;
}

}  // namespace

DelongResult delong(std::span<const ScoredRows> scored, const std::optional<Numbering>& clusters) {
  if (clusters) require_same_length(scored[0].labels.column, clusters->codes);
  DelongResult result;
  Models models;
  for (const ScoredRows& rows : scored) {
    require_same_length(scored[0].scores, rows.scores);
    result.aucs.push_back(models.emplace_back(Placements::of(rows))->auc());
  }
  const auto of_model = [&](Count model) {
    return influence_by_cluster(scored[0], *models[model], *clusters);
  };
  result.sums = clusters ? over_clusters(scored[0].size(), std::ssize(models), of_model)
                         : over_rows(scored[0], models);
  return result;
}

InfluenceSums sum_influences_by_unit(std::span<const RowInfluences> models) {
  for (const RowInfluences& rows : models) {
    if (rows.units.count != models[0].units.count) fail("The models do not have the same units.");
  }
  return over_clusters(models[0].influences.size(), std::ssize(models),
                       [&](Count model) { return influence_by_cluster(models[model]); });
}

}  // namespace metricore::intervals
