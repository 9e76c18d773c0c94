#include "metricore/kernels/losses/class_margins.hpp"

#include "metricore/kernels/losses/masking.hpp"
#include "metricore/kernels/losses/odds.hpp"
#include "metricore/kernels/probability/row_groups.hpp"

namespace metricore {
namespace {

using namespace simd;

static_assert(kRows <= ClassMarginKernels::kRoomPerValue);

/// Columns of a group of rows, a vector each.
struct Subtile {
  double* values;
  Count columns;

  Doubles column(Count index) const { return load(values + index * kRows); }
  void set(Count index, Doubles vector) const { store(values + index * kRows, vector); }

  void for_each_column(auto visit) const {
    for (Count index = 0; index < columns; ++index) visit(index, column(index));
  }
};

/// The logits of the false classes: the largest, and the sum of exp(logit - largest).
struct Rivals {
  Doubles best = splat(-kInfinity);
  Doubles total;

  Rivals(const auto& logits, const TrueClass& truth, auto&& check) {
    logits.for_each_column([&](Count column, Doubles values) {
      check(values);
      best = truth.is(column) ? best : max(best, values);
    });
    const Doubles reference = max(best, splat(kLowest));  // All of them may be masked.
    ColumnSum sum;
    logits.for_each_column([&](Count column, Doubles values) {
      sum.add(column, truth.is(column) ? 0.0 : odds_of(values - reference).ratio());
    });
    total = max(sum.value(), splat(1.0));
  }

  Doubles margin_of(Doubles own) const { return (own - best) - log_normal(total); }
};

[[gnu::flatten]] Findings margins_of_logits(const std::int32_t* codes, ClassRows logits,
                                            double* margins) {
  MaskedCheck check;
  write_rows(logits.count, margins, [&](auto rows) {
    const RowGroup group(logits.values, logits, rows);
    const TrueClass truth(codes, logits, rows);
    const Rivals rivals(group, truth, [&](Doubles values) { check.logit(values); });
    const Doubles own = truth.value_in(group);
    check.highest(max(own, rivals.best));
    return rivals.margin_of(own);
  });
  return check.findings();
}

/// Writes the logits of `count` classes from `first`. Their sums overlap in the CPU.
template <int count>
void multiply(Subtile features, const double* weights, Count first, Subtile logits) {
  Doubles sums[count] = {};
  features.for_each_column([&](Count feature, Doubles values) {
#pragma GCC unroll 8
    for (int at = 0; at < count; ++at) {
      sums[at] += values * weights[(first + at) * features.columns + feature];
    }
  });
  for (int at = 0; at < count; ++at) logits.set(first + at, sums[at]);
}

/// (-1)^k cos(m theta) - 2k, for theta from k pi / m to (k + 1) pi / m.
Doubles widened_angle(Doubles cosine, const AngularClassifier& classifier) {
  Doubles previous = splat(1.0), chebyshev = cosine, sign = splat(1.0), offset{};
  for (int k = 1; k < classifier.multiple; ++k) {
    const Doubles next = 2.0 * cosine * chebyshev - previous;
    previous = chebyshev;
    chebyshev = next;
    const Mask is_beyond = cosine < classifier.borders[k - 1];
    sign = is_beyond ? -sign : sign;
    offset = is_beyond ? offset + 2.0 : offset;
  }
  return sign * chebyshev - offset;
}

[[gnu::flatten]] Findings margins_of_features(const std::int32_t* codes, ClassRows shape,
                                              const AngularClassifier& classifier, double* room,
                                              double* margins) {
  const Subtile features{room, shape.classes};
  const Subtile logits{room + features.columns * kRows, classifier.classes};
  RangeCheck check;
  write_rows(shape.count, margins, [&](auto rows) {
    Doubles squares{};
    RowGroup(shape.values, shape, rows).for_each_column([&](Count feature, Doubles values) {
      features.set(feature, values);
      squares += values * values;
    });
    Count done = 0;
    for (; done + 6 <= logits.columns; done += 6) {
      multiply<6>(features, classifier.weights, done, logits);
    }
    for (; done < logits.columns; ++done) multiply<1>(features, classifier.weights, done, logits);

    const TrueClass truth(codes, shape, rows);
    Doubles own{}, scale = sqrt(squares);
    for (int lane = 0; lane < kRows; ++lane) {
      own[lane] = logits.column(truth.codes[lane])[lane];
      scale[lane] *= classifier.lengths[truth.codes[lane]];
    }
    const Doubles cosine = scale > 0.0 ? max(min(own / scale, splat(1.0)), splat(-1.0)) : 0.0;
    return Rivals(logits, truth, check).margin_of(check(scale * widened_angle(cosine, classifier)));
  });
  return check.findings();
}

}  // namespace

const ClassMarginKernels ClassMarginKernels::METRICORE_LEVEL = {margins_of_logits,
                                                                margins_of_features};

}  // namespace metricore
