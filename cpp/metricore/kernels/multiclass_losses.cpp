// Each lane follows one row from its first class to its last. So no sum runs across lanes, and a
// vector is as full with three classes as with a thousand.

#include "metricore/kernels/multiclass_losses.hpp"

#include <utility>

#include "metricore/kernels/lane_sums.hpp"
#include "metricore/kernels/loss_terms.hpp"

namespace metricore {
namespace {

using namespace simd;

using Mask = Vector<std::int64_t>;

constexpr int kRows = kLanes<double>;
constexpr auto kEachLane = std::make_integer_sequence<int, kRows>{};

template <class V, int... lane>
inline auto concatenate(V low, V high, std::integer_sequence<int, lane...>) {
  return __builtin_shufflevector(low, high, lane...);
}

/// One vector's worth of rows, read a column at a time.
class RowGroup {
 public:
  /// Spare lanes repeat the last row.
  RowGroup(const double* values, ClassRows shape, Count first_row) : classes_(shape.classes) {
    for (int lane = 0; lane < kRows; ++lane) {
      rows_[lane] = values + min(first_row + lane, shape.count - 1) * classes_;
    }
  }

  /// From each row, the value in the column `column_of(lane)`.
  Doubles pick(auto column_of) const {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) {
      return Doubles{rows_[lane][column_of(lane)]...};
    }(kEachLane);
  }

  Doubles column(Count index) const {
    return pick([=](int) { return index; });
  }

  /// Calls `visit(index, values)` for each column. Two at a time halves the loads.
  void for_each_column(auto visit) const {
    Count index = 0;
    for (; index + 2 <= classes_; index += 2) {
      const Doubles even = pairs<kRows>(0, index), odd = pairs<kRows>(1, index);
      visit(index, interleave<0>(even, odd, kEachLane));
      visit(index + 1, interleave<1>(even, odd, kEachLane));
    }
    if (index < classes_) visit(index, column(index));
  }

 private:
  /// Columns `index` and `index + 1` of every second row from `row` on.
  template <int lanes>
  Vector<double, lanes> pairs(int row, Count index) const {
    if constexpr (lanes == 2) {
      return load<double, 2>(rows_[row] + index);
    } else {
      return concatenate(pairs<lanes / 2>(row, index), pairs<lanes / 2>(row + lanes / 2, index),
                         std::make_integer_sequence<int, lanes>{});
    }
  }

  template <int member, int... lane>
  static Doubles interleave(Doubles even, Doubles odd, std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(even, odd, (lane / 2 * 2 + member + lane % 2 * kRows)...);
  }

  const double* rows_[kRows];
  Count classes_;
};

/// A true class for each row of a group.
struct TrueClass {
  const std::int32_t* codes;
  Count last_lane;
  Mask classes;

  TrueClass(const std::int32_t* truth, ClassRows shape, auto rows)
      : codes(truth + rows.row),
        last_lane(shape.count - 1 - rows.row),
        classes(convert<std::int64_t>(rows(truth))) {}

  Mask is(Count column) const { return classes == column; }

  Doubles value_in(const RowGroup& group) const {
    return group.pick([&](Count lane) { return codes[min(lane, last_lane)]; });
  }
};

/// Any number of true classes for each row of a group.
struct TrueClasses {
  RowGroup marks;

  TrueClasses(const double* truth, ClassRows shape, auto rows) : marks(truth, shape, rows.row) {}

  Mask is(Count column) const { return marks.column(column) == 1.0; }
};

template <class Truth>
using TruthOf = std::conditional_t<std::is_integral_v<Truth>, TrueClass, TrueClasses>;

/// Sums `formula(truth, group, for_each_column)` over rows. Going through the columns by means of
/// the last argument checks them.
template <class Truth>
inline Findings sum_groups(const Truth* truth, ClassRows shape, double sum_tolerance, double* sum,
                           auto formula) {
  RangeCheck range_check;
  Doubles worst_excess{};
  sum_weighted_rows<1>(shape.count, shape.weights, sum, [&](auto rows) {
    const RowGroup group(shape.values, shape, rows.row);
    const auto for_each_column = [&](auto visit) {
      Doubles total{};
      group.for_each_column([&](Count column, Doubles values) {
        total += range_check(values);
        visit(column, values);
      });
      worst_excess = max(worst_excess, abs(total - 1.0));
    };
    return Terms<1>{formula(TruthOf<Truth>(truth, shape, rows), group, for_each_column)};
  });
  Findings findings = range_check.findings();
  findings.unnormalized = any(worst_excess > sum_tolerance);
  return findings;
}

/// Sums over columns in two levels, so that rounding does not pile up in very long rows.
inline Doubles sum_columns(auto for_each_column, auto term) {
  Doubles total{}, recent{};
  for_each_column([&](Count column, Doubles values) {
    recent += term(column, values);
    if (column % 512 == 511) [[unlikely]] {
      total += recent;
      recent = Doubles{};
    }
  });
  return total + recent;
}

template <class Truth>
[[gnu::flatten]] Findings log_loss(const Truth* codes, ClassRows rows, Precision precision,
                                   double* sum) {
  const auto loss = [=](Doubles p) { return -log_normal(clip(p, precision.epsilon)); };
  const auto formula = [&](auto truth, const RowGroup& group, auto for_each_column) {
    if constexpr (std::is_integral_v<Truth>) {
      for_each_column([](Count, Doubles) {});
      return loss(truth.value_in(group));
    } else {
      return sum_columns(for_each_column,
                         [&](Count column, Doubles p) { return truth.is(column) ? loss(p) : 0.0; });
    }
  };
  return sum_groups(codes, rows, precision.sum_tolerance, sum, formula);
}

template <class Truth>
[[gnu::flatten]] Findings squared_error(const Truth* codes, ClassRows rows, Precision precision,
                                        double* sum) {
  const auto formula = [](auto truth, const RowGroup&, auto for_each_column) {
    return sum_columns(for_each_column, [&](Count column, Doubles p) {
      const Doubles error = truth.is(column) ? 1.0 - p : p;
      return error * error;
    });
  };
  return sum_groups(codes, rows, precision.sum_tolerance, sum, formula);
}

[[gnu::flatten]] Findings hinge_loss(const std::int32_t* codes, ClassRows rows, double* sum) {
  const auto formula = [](TrueClass truth, const RowGroup& group, auto for_each_column) {
    Doubles best_other = splat(-kInfinity);
    for_each_column([&](Count column, Doubles scores) {
      best_other = truth.is(column) ? best_other : max(best_other, scores);
    });
    return hinge(truth.value_in(group) - best_other);
  };
  return sum_groups(codes, rows, kInfinity, sum, formula);
}

[[gnu::flatten]] Findings top_k_hits(const std::int32_t* codes, ClassRows rows, Count k,
                                     double* sum) {
  const auto formula = [=](TrueClass truth, const RowGroup& group, auto for_each_column) {
    const Doubles own = truth.value_in(group);
    Mask ahead{};
    for_each_column([&](Count column, Doubles scores) {
      ahead -= truth.classes < column ? scores >= own : scores > own;  // True is -1.
    });
    return one_where(ahead < k);
  };
  return sum_groups(codes, rows, kInfinity, sum, formula);
}

template <class Truth>
constexpr ProbabilityKernelsFor<Truth> kKernels = {log_loss<Truth>, squared_error<Truth>};

}  // namespace

const MulticlassKernels MulticlassKernels::METRICORE_LEVEL = {
    kKernels<std::int32_t>, kKernels<double>, hinge_loss, top_k_hits};

}  // namespace metricore
