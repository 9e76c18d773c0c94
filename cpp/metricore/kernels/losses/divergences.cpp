#include "metricore/kernels/losses/divergences.hpp"

#include "metricore/kernels/probability/row_groups.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/log_ratio.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

Doubles surprise(Doubles q) { return Likelihood{q, 1.0 - q}.unclipped_log_loss(); }

/// Calls `visit(row, p, q)` for each vector of rows, and checks both.
PairFindings for_each_pair(const double* p, const double* q, Count count, auto visit) {
  RangeCheck p_check, q_check;
  for_each_row_vector(count, [&](auto rows) {
    read_next_block(q + rows.row);
    visit(rows.row, p_check(rows(p)), q_check(rows(q)));
  });
  return {p_check.findings(), q_check.findings()};
}

[[gnu::flatten]] PairFindings write_binary_cross_entropy(const double* truth,
                                                         const double* predictions, Count count,
                                                         double* losses) {
  return for_each_pair(truth, predictions, count, [=](Count row, Doubles p, Doubles q) {
    // The likelier outcome comes first: hard targets have no other, and need one logarithm.
    const Mask leans_positive = p > 0.5;
    const Doubles hit = leans_positive ? q : 1.0 - q, miss = leans_positive ? 1.0 - q : q;
    const Doubles doubt = min(p, 1.0 - p);
    Doubles loss = (1.0 - doubt) * Likelihood{hit, miss}.unclipped_log_loss();
    if (any(doubt != 0.0)) loss += weigh(doubt, Likelihood{miss, hit}.unclipped_log_loss());
    store(losses + row, loss);
  });
}

PairFindings write_binary_derivatives(const double* truth, const double* predictions, Count count,
                                      double* first, double* second) {
  return for_each_pair(truth, predictions, count, [=](Count row, Doubles p, Doubles q) {
    const Doubles rise = weigh(1.0 - p, 1.0 / (1.0 - q)), fall = p == 0.0 ? 0.0 : p / q;
    // That is rise - fall, which would cancel where q is near p.
    store(first + row, p * (1.0 - p) == 0.0 ? rise - fall : (q - p) / (q * (1.0 - q)));
    store(second + row, weigh(rise, 1.0 / (1.0 - q)) + (p == 0.0 ? 0.0 : fall / q));
  });
}

[[gnu::flatten]] Findings write_class_cross_entropy(const std::int32_t* codes, ClassRows q,
                                                    Precision precision, double* losses) {
  CheckedRows block{q};
  write_rows(q.count, losses, [&](auto rows) {
    return surprise(TrueClass(codes, q, rows).value_in(block.scan(rows, [](Count, Doubles) {})));
  });
  return block.findings(precision);
}

/// Where q is near p, p log(p / q) is p - q and a small remainder. Over a row the former cancel,
/// and would take the remainders' digits with them, so they go to a sum of their own: `gaps`.
Doubles relative_entropy(Doubles p, Doubles q, Doubles& gaps) {
  const Doubles gap = p - q, s = gap / (p + q);
  const Mask is_near = abs(s) < 0.17;
  gaps += is_near ? gap : 0.0;
  const Doubles size = log_ratio(abs(gap), min(p, q) > 0.0 ? min(p, q) : 1.0);
  const Doubles far = q == 0.0 ? splat(kInfinity) : gap < 0.0 ? -size : size;
  return is_near ? s * (gap + p * atanh_tail(s)) : weigh(p, far);
}

[[gnu::flatten]] PairFindings write_divergences(Divergence divergence, ClassRows p,
                                                Precision p_precision, ClassRows q,
                                                Precision q_precision, double* losses) {
  CheckedRows truth{p}, prediction{q};
  write_rows(p.count, losses, [&](auto rows) {
    const RowGroup targets = truth.scan(rows, [](Count, Doubles) {});
    Doubles gaps{};
    const Doubles total = prediction.sum_columns(rows, [&](Count column, Doubles values) {
      const Doubles target = targets.column(column);
      return divergence == Divergence::cross_entropy ? weigh(target, surprise(values))
                                                     : relative_entropy(target, values, gaps);
    });
    return total + gaps;
  });
  return {truth.findings(p_precision), prediction.findings(q_precision)};
}

}  // namespace

const DivergenceKernels DivergenceKernels::METRICORE_LEVEL = {
    write_binary_cross_entropy, write_binary_derivatives, write_class_cross_entropy,
    write_divergences};

}  // namespace metricore
