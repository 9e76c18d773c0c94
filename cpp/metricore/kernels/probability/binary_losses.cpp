#include "metricore/kernels/probability/binary_losses.hpp"

#include "metricore/kernels/probability/loss_terms.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

using Mask = Vector<std::int64_t>;

/// Tells the positive rows, and remembers whether it met an unknown label.
template <class Label>
struct LabelCheck {
  KnownLabels<Label> labels;
  Mask stray{};

  Mask is_positive(auto rows) {
    read_next_block(labels.values + rows.row);
    const auto values = in_wide_lanes(rows(labels.values));
    const auto [first, second] = labels.known;
    stray = (values == first ? splat<ElementOf<decltype(values)>>(second) : values) == second
                ? stray
                : ~Mask{};
    return values == labels.positive;
  }

  static auto in_wide_lanes(auto values) {
    if constexpr (sizeof(Label) == 1) {  // GCC would convert these one at a time.
      std::uint64_t bytes = 0;
      __builtin_memcpy(&bytes, &values, sizeof values);
      return splat(bytes) >> 8 * lane_numbers<std::uint64_t>() & 0xff;
    } else {
      return values;
    }
  }
};

template <class Label>
struct BinaryRows {
  LabelCheck<Label> label_check;
  const double* predictions;
  RangeCheck range_check{};

  Doubles prediction(auto rows) {
    read_next_block(predictions + rows.row);
    return range_check(rows(predictions));
  }

  /// `formula(is_positive, prediction)` for each row.
  void sum(const double* weights, Count count, double* sums, auto formula) {
    sum_weighted_rows<3>(count, weights, sums, [&](auto rows) {
      const Mask is_positive = label_check.is_positive(rows);
      const Doubles y = one_where(is_positive);
      return Terms<3>{formula(is_positive, prediction(rows)), 1.0 - y, y};
    });
  }

  void sum_log_loss(double epsilon, const double* weights, Count count, double* sums) {
    const auto likelihood = [=](Mask is_positive, Doubles probability) {
      const Doubles p = clip(probability, epsilon);
      return Likelihood{is_positive ? p : 1.0 - p, is_positive ? 1.0 - p : p};
    };
    Mask counts{};
    const LeadingSum leading = sum_log_products(weights ? 0 : count, [&](WholeVector rows) {
      const Mask is_positive = label_check.is_positive(rows);
      counts = is_positive ? counts + 1 : counts;
      return likelihood(is_positive, prediction(rows));
    });
    label_check.labels.values += leading.rows;
    predictions += leading.rows;
    sum(weights, count - leading.rows, sums,
        [=](Mask is_positive, Doubles p) { return likelihood(is_positive, p).log_loss(); });
    sums[0] += leading.total;
    sums[1] += static_cast<double>(leading.rows - sum_lanes(counts));
    sums[2] += static_cast<double>(sum_lanes(counts));
  }
};

template <class Label>
[[gnu::flatten]] Findings sum(BinaryFormula formula, double parameter, KnownLabels<Label> labels,
                              const double* predictions, const double* weights, Count count,
                              double* sums) {
  BinaryRows<Label> rows{{labels}, predictions};
  const auto sum_of = [&](auto row_formula) { rows.sum(weights, count, sums, row_formula); };
  switch (formula) {
    case BinaryFormula::log_loss:
      rows.sum_log_loss(parameter, weights, count, sums);
      break;
    case BinaryFormula::squared_error:
      sum_of([](Mask positive, Doubles p) {
        const Doubles error = one_where(positive) - p;
        return error * error;
      });
      break;
    case BinaryFormula::prediction:
      sum_of([](Mask, Doubles p) { return p; });
      break;
    case BinaryFormula::hinge:
      sum_of([](Mask positive, Doubles score) { return hinge(positive ? score : -score); });
      break;
    case BinaryFormula::hit:
      sum_of([=](Mask positive, Doubles p) { return one_where(positive == (p > parameter)); });
      break;
  }
  Findings findings = rows.range_check.findings();
  findings.stray_label = any(rows.label_check.stray);
  return findings;
}

template <class Label>
bool mark_positives(KnownLabels<Label> labels, Count count, double* marks) {
  LabelCheck<Label> check{labels};
  for_each_row_vector(
      count, [&](auto rows) { store(marks + rows.row, one_where(check.is_positive(rows))); });
  return !any(check.stray);
}

template <class Label>
constexpr BinaryKernelsFor<Label> kKernels = {sum<Label>, mark_positives<Label>};

}  // namespace

const BinaryKernels BinaryKernels::METRICORE_LEVEL = {kKernels<std::uint8_t>,
                                                      kKernels<std::int64_t>, kKernels<double>};

}  // namespace metricore
