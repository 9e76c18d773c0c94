#include "metricore/kernels/margin_losses.hpp"

#include "metricore/kernels/loss_terms.hpp"
#include "metricore/kernels/odds.hpp"
#include "metricore/runtime/read_ahead.hpp"

namespace metricore {
namespace {

using namespace simd;

/// The sigmoid p of each margin, and what the focal loss needs of it. All come from exp(-|m|),
/// which cannot overflow, and none is found by subtracting from 1.
class Sigmoids {
 public:
  // Each logarithm or exponential has its own loop, in which the CPU can overlap many rows.
  Sigmoids(const double* margins, Count count, double gamma, NextBlock next = {})
      : margins_(margins), gamma_(gamma) {
    // Reading a block already asks for the next one, so these ask for the one after that.
    write_rows(count, odds_, [=, this](auto rows) {
      read_ahead(next.scores.data, (count + rows.row) * next.scores.stride);
      const Doubles odds = exp_of_negative(-abs(rows(margins)));
      store(larger_share_ + rows.row, 1.0 / (1.0 + odds));  // The divider is idle in this loop.
      return odds;
    });
    write_rows(count, softplus_, [&](auto rows) {
      read_ahead(next.labels.data, (count + rows.row) * next.labels.stride);
      return log1p_of_fraction(rows(odds_));
    });
    if (gamma == 0 || gamma == 2) return;
    write_rows(count, focus_, [&](auto rows) { return exp_of_negative(gamma * log_miss(rows)); });
  }

  /// p, 1 - p, -log(p) and (1 - p)^gamma.
  Doubles hit(auto rows) const { return share(rows, rows(margins_) < 0.0); }
  Doubles miss(auto rows) const { return share(rows, rows(margins_) >= 0.0); }
  Doubles log_loss(auto rows) const { return rows(softplus_) - min(rows(margins_), Doubles{}); }
  Doubles focus(auto rows) const {
    if (gamma_ == 0) return splat(1.0);
    return gamma_ == 2 ? miss(rows) * miss(rows) : rows(focus_);
  }

 private:
  Doubles share(auto rows, auto is_smaller) const {
    return (is_smaller ? rows(odds_) : 1.0) * rows(larger_share_);
  }

  Doubles log_miss(auto rows) const { return -rows(softplus_) - max(rows(margins_), Doubles{}); }

  const double* margins_;
  double gamma_;
  alignas(kBytes) double odds_[MarginKernels::kMostRows];
  alignas(kBytes) double larger_share_[MarginKernels::kMostRows];
  alignas(kBytes) double softplus_[MarginKernels::kMostRows];
  alignas(kBytes) double focus_[MarginKernels::kMostRows];
};

Findings write_margins(const double* marks, const double* scores, Count count, double* margins) {
  RangeCheck check;
  write_rows(count, margins, [&](auto rows) {
    read_next_block(scores + rows.row);
    const Doubles score = check(rows(scores));
    return rows(marks) == 1.0 ? score : -score;
  });
  return check.findings();
}

[[gnu::flatten]] void write_losses(MarginLoss loss, const double* margins, Count count,
                                   NextBlock next, double* losses) {
  const auto write = [=](auto formula) {
    write_rows(count, losses, [=](auto rows) { return formula(rows(margins)); });
  };
  switch (loss.kind) {
    case MarginLoss::perceptron:
      return write([](Doubles m) { return max(Doubles{}, -m); });
    case MarginLoss::hinge:
      return write([](Doubles m) { return hinge(m); });
    case MarginLoss::ramp:
      return write([=](Doubles m) { return hinge(max(m, splat(loss.parameter))); });
    case MarginLoss::exponential:
      return write([](Doubles m) { return simd::exp(-m); });
    case MarginLoss::focal:
      const Sigmoids p(margins, count, loss.parameter, next);
      return write_rows(count, losses, [&](auto rows) { return p.focus(rows) * p.log_loss(rows); });
  }
}

/// How fast a loss falls as the margin grows, and its second derivative.
struct Descent {
  Doubles slope;
  Doubles curvature{};
};

Descent focal_descent(const Sigmoids& sigmoids, auto rows, double gamma, bool for_newton) {
  const Doubles p = sigmoids.hit(rows), q = sigmoids.miss(rows), focus = sigmoids.focus(rows);
  const Doubles entropy = gamma * (p * sigmoids.log_loss(rows));
  const Doubles slope = focus * (entropy + q);
  const Doubles curvature = focus * (entropy * (gamma * p - q) + (2 * gamma + 1) * p * q);
  return {slope, for_newton ? max(curvature, slope * p) : curvature};
}

[[gnu::flatten]] void write_derivatives(MarginLoss loss, bool for_newton, const double* marks,
                                        const double* margins, Count count, double* first,
                                        double* second) {
  const auto write = [=](auto descent_of) {
    for_each_row_vector(count, [=](auto rows) {
      const Descent descent = descent_of(rows);
      store(first + rows.row, rows(marks) == 1.0 ? 0.0 - descent.slope : descent.slope);
      store(second + rows.row, descent.curvature);
    });
  };
  const auto write_slope_between = [=](double low, double high) {
    write([=](auto rows) {
      return Descent{rows(margins) > low ? one_where(rows(margins) < high) : 0.0};
    });
  };
  switch (loss.kind) {
    case MarginLoss::perceptron:  // A margin of 0 has a slope, or training could not start there.
      return write_slope_between(-kInfinity, __DBL_DENORM_MIN__);
    case MarginLoss::hinge:
      return write_slope_between(-kInfinity, 1);
    case MarginLoss::ramp:
      return write_slope_between(loss.parameter, 1);
    case MarginLoss::exponential:
      write_losses(loss, margins, count, {}, second);
      return write([=](auto rows) { return Descent{rows(second), rows(second)}; });
    case MarginLoss::focal:
      const Sigmoids sigmoids(margins, count, loss.parameter);
      return write(
          [&](auto rows) { return focal_descent(sigmoids, rows, loss.parameter, for_newton); });
  }
}

}  // namespace

const MarginKernels MarginKernels::METRICORE_LEVEL = {write_margins, write_losses,
                                                      write_derivatives};

}  // namespace metricore
