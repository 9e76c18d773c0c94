#include "metricore/kernels/losses/logits.hpp"

#include "metricore/kernels/losses/masking.hpp"
#include "metricore/kernels/losses/odds.hpp"
#include "metricore/kernels/probability/row_groups.hpp"

namespace metricore {
namespace {

using namespace simd;

Findings write_sigmoid(const double* logits, Count count, double* out) {
  RangeCheck check;
  write_rows(count, out, [&](auto rows) {
    const Doubles logit = check(rows(logits));
    return odds_of(-abs(logit)).share(logit < 0.0);
  });
  return check.findings();
}

PairFindings write_cross_entropy(const double* targets, const double* logits, Count count,
                                 double* losses) {
  RangeCheck truth, prediction;
  write_rows(count, losses, [&](auto rows) {
    const Doubles target = truth(rows(targets)), logit = prediction(rows(logits));
    return odds_of(-abs(logit)).log1p() + (logit < 0.0 ? target : 1.0 - target) * abs(logit);
  });
  return {truth.findings(), prediction.findings()};
}

/// Adds up terms from 0 to 1. Each is cut into multiples of 2^-30 and of 2^-61, whose sums are
/// exact for up to 2^23 terms, and so the same in any order.
class UnorderedSum {
 public:
  void add(Doubles term) {
    const Doubles coarse = (term + 0x1.8p22) - 0x1.8p22;
    coarse_ += coarse;
    fine_ += ((term - coarse) + 0x1.8p-9) - 0x1.8p-9;
  }

  Doubles value() const { return coarse_ + fine_; }

 private:
  Doubles coarse_{};
  Doubles fine_{};
};

/// A row's highest logit and its rivals. Their odds are relative to the best of them, so that they
/// keep their digits however far the highest is ahead.
struct Leader {
  Doubles logit = splat(-kInfinity);
  Mask column{};
  Doubles runner_up = splat(kLowest);
  Doubles rivals;  // The sum of their `odds`.
  Doubles scale;   // exp(runner_up - logit)

  Leader(const RowGroup& group, MaskedCheck& check) {
    group.for_each_column([&](Count index, Doubles values) {
      check.logit(values);
      runner_up = max(runner_up, min(logit, values));
      column = values > logit ? Mask{} + index : column;
      logit = max(logit, values);
    });
    check.highest(logit);
    UnorderedSum sum;
    group.for_each_column([&](Count index, Doubles values) { sum.add(odds(index, values)); });
    rivals = sum.value();
    scale = odds_of(runner_up - logit).ratio();
  }

  /// Zero for the leader itself.
  Doubles odds(Count index, Doubles values) const {
    return column == index ? 0.0 : odds_of(min(values - runner_up, Doubles{})).ratio();
  }

  Doubles probability(Count index, Doubles values) const {
    return (column == index ? 1.0 : odds(index, values) * scale) / (1.0 + rivals * scale);
  }

  Doubles log_odds(Count index, Doubles values) const {
    const Mask is_leader = column == index;
    const Doubles others = is_leader ? rivals : 1.0 + (rivals - odds(index, values)) * scale;
    const Doubles lead = values - (is_leader ? runner_up : logit);
    const Doubles finite = max(min(lead, splat(-kLowest)), splat(kLowest));
    return finite - log_normal(max(others, splat(1.0)));
  }
};

template <Doubles (Leader::*formula)(Count, Doubles) const>
[[gnu::flatten]] Findings write_classes(ClassRows logits, double* out) {
  MaskedCheck check;
  for_each_row_vector(logits.count, [&](auto rows) {
    const RowGroup group(logits.values, logits, rows);
    const Leader leader(group, check);
    group.for_each_column([&](Count column, Doubles values) {
      const Doubles results = (leader.*formula)(column, values);
      for (int lane = 0; lane < kRows; ++lane) {
        out[row_in_lane(rows, lane) * logits.classes + column] = results[lane];
      }
    });
  });
  return check.findings();
}

}  // namespace

const LogitKernels LogitKernels::METRICORE_LEVEL = {write_sigmoid, write_cross_entropy,
                                                    write_classes<&Leader::probability>,
                                                    write_classes<&Leader::log_odds>};

}  // namespace metricore
