#include "metricore/metrics/ranking/scoring.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

Count deepest_cutoff(std::span<const QueryMeasure> measures, Kind kind) {
  Count deepest = 0;
  for (const QueryMeasure& measure : measures) {
    if (measure.kind == kind) deepest = std::max(deepest, measure.k);
  }
  return deepest;
}

Count cutoff_of(const QueryMeasure& measure, Count relevant) {
  return measure.kind == Kind::r_precision ? std::min(measure.k, relevant) : measure.k;
}

void tally_ties(const JudgedList& list, Count k, Tally& tally) {
  bool tied = false;
  for (const Tie& tie : list.ties) {
    if (tie.above >= k) break;
    const std::span<const double> grades = list.gains_of(tie);
    if (std::ranges::adjacent_find(grades, std::not_equal_to{}) == grades.end()) continue;
    tied = true;
    tally.tied_at_cutoff += tie.last_rank() > k;
  }
  tally.tied += tied;
}

}  // namespace

double highest_grade_allowed(std::span<const QueryMeasure> measures) {
  if (measures.empty()) return std::numeric_limits<double>::max();
  return std::ranges::min(measures, {}, &QueryMeasure::max_grade).max_grade;
}

Count depth_needed(std::span<const QueryMeasure> measures, Count relevant) {
  Count depth = 0;
  for (const QueryMeasure& measure : measures) {
    depth = std::max(depth, cutoff_of(measure, relevant));
  }
  return depth;
}

std::string too_high_advice(double limit) {
  return message("The highest grade allowed is ", Number(limit),
                 ". Scale the grades down or, for ERR, raise max_grade.");
}

double mean_of_defined(std::span<const double> values, const double* weights) {
  const auto weight_of = [&](std::size_t index) {
    return !std::isnan(values[index]) * (weights ? weights[index] : 1);
  };
  // A power of two changes no digit, and keeps the products within range.
  double largest = weights ? std::numeric_limits<double>::min() : 1;
  for (std::size_t index = 0; weights && index < values.size(); ++index) {
    largest = std::max(largest, weight_of(index));
  }
  const double scale = std::ldexp(1.0, -std::ilogb(largest));

  CompensatedSum sum, weight;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double share = weight_of(index) * scale;
    sum.add(share * (std::isnan(values[index]) ? 0 : values[index]));
    weight.add(share);
  }
  return sum.value() / weight.value();
}

Ideals::Ideals(std::span<const QueryMeasure> for_measures, Count queries)
    : measures(for_measures.begin(), for_measures.end()),
      relevant(queries),
      gains(measures.size()) {
  for (std::size_t at = 0; at < measures.size(); ++at) {
    if (measures[at].kind == Kind::ndcg) gains[at] = Scratch<double>(queries);
  }
}

bool Ideals::fits(std::span<const QueryMeasure> others) const {
  return std::ranges::equal(measures, others, [](const QueryMeasure& a, const QueryMeasure& b) {
    return a.kind == b.kind && a.k == b.k && a.gain == b.gain && a.max_grade == b.max_grade;
  });
}

Scoring::Scoring(std::span<const QueryMeasure> measures, Count queries, Count longest, int workers,
                 const Ideals* known)
    : measures_(measures),
      found_(known ? nullptr : std::make_unique<Ideals>(measures, queries)),
      ideals_(known ? *known : *found_),
      ideal_depth_(deepest_cutoff(measures, Kind::ndcg)),
      discounts_(std::min(longest, std::max(ideal_depth_, deepest_cutoff(measures, Kind::dcg)))),
      highest_grade_(highest_grade_allowed(measures)),
      workers_(workers),
      results_(measures.size()) {
  for (Worker& worker : workers_) worker.tallies.resize(measures.size());
  for (MeasureResult& result : results_) result.values = Scratch<double>(queries);
}

void Scoring::find_ideals(Count index, std::span<const double> judged, Worker& worker) {
  const auto [relevant, highest] =
      kernels<ListRankKernels>().summarize(judged.data(), judged.size());
  if (highest > highest_grade_) throw GradeTooHigh{};
  found_->relevant[index] = relevant;
  if (relevant == 0 || ideal_depth_ == 0) return;
  const std::span<const double> ideal = worker.ideal.top(judged, highest, ideal_depth_);
  for (std::size_t at = 0; at < measures_.size(); ++at) {
    const QueryMeasure& measure = measures_[at];
    if (measure.kind != Kind::ndcg) continue;
    found_->gains[at][index] = ideal_gain(ideal, measure.k, measure.gain, discounts_);
  }
}

void Scoring::score(Count index, const Query& query, int worker_index) {
  Worker& worker = workers_[worker_index];
  if (found_) find_ideals(index, query.judged, worker);
  const Count relevant = ideals_.relevant[index];
  if (relevant == 0) {
    ++worker.empty;
    for (std::size_t at = 0; at < measures_.size(); ++at) {
      results_[at].values[index] = measures_[at].if_empty;
    }
    return;
  }

  const JudgedList tied = worker.ranker.judge(query.ranked, depth_needed(measures_, relevant));

  for (std::size_t at = 0; at < measures_.size(); ++at) {
    const QueryMeasure& measure = measures_[at];
    const Count k = cutoff_of(measure, relevant);
    if (tied.has_ties) tally_ties(tied, k, worker.tallies[at]);
    const JudgedList list = worker.breaker.apply(tied, measure.ties, k);
    results_[at].values[index] = [&] {
      switch (measure.kind) {
        case Kind::dcg:
          return discounted_gain(list, k, measure.gain, discounts_);
        case Kind::ndcg:
          return normalized_gain(list, ideals_.gains[at][index], k, measure.gain, discounts_);
        case Kind::average_precision:
          return precision_sum(list, k) / (measure.caps_divisor ? std::min(k, relevant) : relevant);
        case Kind::reciprocal_rank:
          return reciprocal_rank(list, k);
        case Kind::expected_reciprocal_rank:
          return expected_reciprocal_rank(list, k, measure.max_grade, worker.memory);
        case Kind::precision:
          return hits(list, k) / (k == kNoCutoff ? std::max<Count>(list.length, 1) : k);
        case Kind::recall:
          return hits(list, k) / relevant;
        case Kind::hit_rate:
          return any_hit(list, k);
        case Kind::r_precision:
          return hits(list, k) / k;
        case Kind::bpref:
          return preference_sum(list,
                                std::min<Count>(relevant, std::ssize(query.judged) - relevant)) /
                 relevant;
        case Kind::judged:
          return hits(list, k) / std::clamp<Count>(list.length, 1, k);
      }
      __builtin_unreachable();
    }();
  }
}

std::vector<MeasureResult> Scoring::finish(const double* weights) {
  for (std::size_t at = 0; at < measures_.size(); ++at) {
    MeasureResult& result = results_[at];
    result.mean = mean_of_defined(result.values, weights);
    for (const Worker& worker : workers_) {
      result.tally.empty += worker.empty;
      result.tally.tied += worker.tallies[at].tied;
      result.tally.tied_at_cutoff += worker.tallies[at].tied_at_cutoff;
    }
  }
  return std::move(results_);
}

}  // namespace metricore::ranking
