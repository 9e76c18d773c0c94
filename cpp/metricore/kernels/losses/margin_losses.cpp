#include "metricore/kernels/losses/margin_losses.hpp"

#include "metricore/kernels/losses/odds.hpp"
#include "metricore/kernels/probability/loss_terms.hpp"
#include "metricore/runtime/read_ahead.hpp"

namespace metricore {
namespace {

using namespace simd;

/// The sigmoid p of a margin m, and what the focal loss needs of it. All come from exp(-|m|), which
/// cannot overflow, and none is found by subtracting from 1.
struct Sigmoid {
  Doubles margin;
  Odds odds;
  Doubles softplus = odds.log1p();

  /// p, 1 - p, and minus their logarithms.
  Doubles hit() const { return odds.share(margin < 0.0); }
  Doubles miss() const { return odds.share(margin >= 0.0); }
  Doubles log_loss() const { return softplus - min(margin, Doubles{}); }
  Doubles miss_loss() const { return softplus + max(margin, Doubles{}); }
};

/// Calls `visit(rows, sigmoid, (1 - p)^gamma)`.
void for_each_sigmoid(const double* margins, Count count, double gamma, NextBlock next,
                      auto visit) {
  // Each logarithm or exponential has its own loop, in which the CPU can overlap many rows.
  alignas(kBytes) double smaller[MarginKernels::kMostRows], larger[MarginKernels::kMostRows];
  // Reading a block already prefetches the next one, so the loops prefetch the one after that.
  for_each_row_vector(count, [&](auto rows) {
    read_ahead(next.scores.data, (count + rows.row) * next.scores.stride);
    const Odds odds = odds_of(-abs(rows(margins)));
    store(smaller + rows.row, odds.smaller);
    store(larger + rows.row, odds.larger);
  });
  const auto sigmoid = [&](auto rows) {
    read_ahead(next.labels.data, (count + rows.row) * next.labels.stride);
    return Sigmoid{rows(margins), {rows(smaller), rows(larger)}};
  };
  const auto visit_with = [&](auto focus_of) {
    for_each_row_vector(count, [&](auto rows) {
      const Sigmoid p = sigmoid(rows);
      visit(rows, p, focus_of(p));
    });
  };
  if (gamma == 0) return visit_with([](const Sigmoid&) { return splat(1.0); });
  if (gamma == 2) return visit_with([](const Sigmoid& p) { return p.miss() * p.miss(); });

  alignas(kBytes) double softplus[MarginKernels::kMostRows];
  write_rows(count, softplus, [&](auto rows) { return sigmoid(rows).softplus; });
  for_each_row_vector(count, [&](auto rows) {
    const Sigmoid p{rows(margins), {rows(smaller), rows(larger)}, rows(softplus)};
    visit(rows, p, odds_of(-gamma * p.miss_loss()).ratio());
  });
}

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
      return for_each_sigmoid(margins, count, loss.parameter, next,
                              [=](auto rows, const Sigmoid& p, Doubles focus) {
                                store(losses + rows.row, focus * p.log_loss());
                              });
  }
}

/// How fast a loss falls as the margin grows, and its second derivative.
struct Descent {
  Doubles slope;
  Doubles curvature{};
};

Descent focal_descent(const Sigmoid& sigmoid, Doubles focus, double gamma, bool for_newton) {
  const Doubles p = sigmoid.hit(), q = sigmoid.miss();
  const Doubles entropy = gamma * (p * sigmoid.log_loss());
  const Doubles slope = focus * (entropy + q);
  const Doubles curvature = focus * (entropy * (gamma * p - q) + (2 * gamma + 1) * p * q);
  return {slope, for_newton ? max(curvature, slope * p) : curvature};
}

[[gnu::flatten]] void write_derivatives(MarginLoss loss, bool for_newton, const double* marks,
                                        const double* margins, Count count, double* first,
                                        double* second) {
  const auto put = [=](auto rows, Descent descent) {
    store(first + rows.row, rows(marks) == 1.0 ? 0.0 - descent.slope : descent.slope);
    store(second + rows.row, descent.curvature);
  };
  const auto write = [=](auto descent_of) {
    for_each_row_vector(count, [=](auto rows) { put(rows, descent_of(rows)); });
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
      return for_each_sigmoid(margins, count, loss.parameter, {},
                              [=](auto rows, const Sigmoid& p, Doubles focus) {
                                put(rows, focal_descent(p, focus, loss.parameter, for_newton));
                              });
  }
}

}  // namespace

const MarginKernels MarginKernels::METRICORE_LEVEL = {write_margins, write_losses,
                                                      write_derivatives};

}  // namespace metricore
