#include "metricore/engine/label_slices.hpp"

#include <bit>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/classification/class_counts.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::engine {
namespace {

/// Counts one slice at a time. A pair has the true class above `bits`, and the predicted one below.
class alignas(64) SliceCounter {
 public:
  SliceCounter(Code all_classes, int bits) : all_classes_(all_classes), bits_(bits) {}

  template <class Pair>
  void count(std::span<const Pair> pairs) {
    if (bits_ == 1) return count_two_classes(pairs);
    tally(pairs, counts_, [](Count& bin, std::size_t) { ++bin; });
    collect(counts_, [](Count bin) { return static_cast<double>(bin); });
    for (Outcomes& own : outcomes) own.tn = pairs.size() - own.fp - own.fn - own.tp;
  }

  /// False if the weights need the care of the plain functions.
  template <class Pair>
  bool weigh(std::span<const Pair> pairs, const double* weights) {
    bool is_plain = true;
    tally(pairs, sums_, [&](CompensatedSum& bin, std::size_t row) {
      is_plain &= (weights[row] == 0) | ((weights[row] > 0x1p-100) & (weights[row] < 0x1p100));
      bin.add(weights[row]);
    });
    collect(sums_, [](const CompensatedSum& bin) { return bin.value(); });
    fill_true_negatives(outcomes);
    return is_plain;
  }

  std::vector<Code> classes;
  std::vector<Outcomes> outcomes;

 private:
  // A class's bins: missed, found, predicted wrongly, and one that spares a branch.
  template <class Bin>
  using Bins = std::vector<std::array<Bin, 4>>;

  template <class Pair>
  void count_two_classes(std::span<const Pair> pairs) {
    Count actual = 0, flagged = 0, both = 0;
    for (std::size_t first = 0; first < pairs.size(); first += UINT8_MAX) {
      std::uint8_t sums[3] = {};  // As narrow as the pairs, so that vectors add them.
      for (const Pair pair :
           pairs.subspan(first, std::min<std::size_t>(UINT8_MAX, pairs.size() - first))) {
        sums[0] += pair > 1, sums[1] += pair & 1, sums[2] += pair == 3;
      }
      actual += sums[0], flagged += sums[1], both += sums[2];
    }
    const double rows = pairs.size(), tp = both, fn = actual - both, fp = flagged - both;
    const double tn = rows - tp - fn - fp;
    classes.clear(), outcomes.clear();
    if (tp < rows) classes.push_back(0), outcomes.push_back({tp, fn, fp, tn});
    if (tn < rows) classes.push_back(1), outcomes.push_back({tn, fp, fn, tp});
  }

  /// Adds the rows to the bins, and lists their classes in order.
  template <class Pair, class Bin, class Add>
  void tally(std::span<const Pair> pairs, Bins<Bin>& all_bins, const Add& add) {
    all_bins.resize(all_classes_), is_seen_.resize(all_classes_);
    std::array<Bin, 4>* const bins = all_bins.data();
    std::int16_t* const is_seen = is_seen_.data();
    const int bits = bits_;
    const std::size_t mask = (std::size_t{1} << bits) - 1;
    for (std::size_t row = 0; row < pairs.size(); ++row) {
      const std::size_t actual = pairs[row] >> bits, predicted = pairs[row] & mask;
      add(bins[actual][actual == predicted], row);
      add(bins[predicted][2 + (actual == predicted)], row);
      is_seen[actual] = is_seen[predicted] = 1;
    }
    classes.clear();
    const auto list = [&](Code code) {
      if (std::exchange(is_seen[code], 0)) classes.push_back(code);
    };
    if (all_classes_ <= 8 * std::ssize(pairs)) {
      for (Code code = 0; code < all_classes_; ++code) list(code);
    } else {
      for (const Pair pair : pairs) list(pair >> bits), list(pair & mask);
      std::ranges::sort(classes);
    }
  }

  template <class Bin, class Value>
  void collect(Bins<Bin>& bins, const Value& value_of) {
    outcomes.resize(classes.size());
    std::ranges::transform(classes, outcomes.begin(), [&](Code code) {
      const std::array<Bin, 4> own = std::exchange(bins[code], {});
      return Outcomes{.fp = value_of(own[2]), .fn = value_of(own[0]), .tp = value_of(own[1])};
    });
  }

  Code all_classes_;
  int bits_;
  Bins<Count> counts_;
  Bins<CompensatedSum> sums_;
  std::vector<std::int16_t> is_seen_;  // A byte could alias the bins.
};

template <class Pair>
Scratch<Pair> pair_up(const LabelCodes& truth, const LabelCodes& predicted, int bits) {
  Scratch<Pair> pairs(truth.size());
  for_each_block(truth.size(), [&](Count begin, Count count) {
    alignas(64) Code high[kBlockRows], low[kBlockRows];
    truth.read(begin, count, high);
    predicted.read(begin, count, low);
    std::transform(high, high + count, low, &pairs[begin],
                   [bits](Pair actual, Pair other) { return actual << bits | other; });
  });
  return pairs;
}

}  // namespace

void score_label_slices(const Groups& groups, const LabelCodes& truth, const LabelCodes& predicted,
                        const std::optional<Column>& weights,
                        std::span<const CountFormula> formulas, double* values, Count* caveats) {
  require_same_length(truth.column(), predicted.column());
  if (truth.classes() != predicted.classes()) fail("The two columns must share their classes.");
  const int bits = std::bit_width(static_cast<std::uint32_t>(truth.classes() - 1) | 1);
  const auto score_as = [&]<class Pair>(Pair) {
    const Scratch<Pair> all_pairs = pair_up<Pair>(truth, predicted, bits);
    const GroupedValues grouped(groups, Column("y_true", std::span<const Pair>(all_pairs)));
    std::optional<GroupedValues> grouped_weights;
    if (weights) grouped_weights.emplace(groups, *weights);
    const ThreadPool pool(groups.rows());
    std::vector<SliceCounter> counters(pool.size(), {truth.classes(), bits});
    std::vector<Scratch<Pair>> pair_buffers(pool.size());
    std::vector<Scratch<double>> weight_buffers(pool.size());
    pool.run(groups.batches(), [&](Count batch, int worker) {
      SliceCounter& counter = counters[worker];
      const Pair* const pairs = grouped.read(batch, pair_buffers[worker]);
      const double* const amounts =
          weights ? grouped_weights->read(batch, weight_buffers[worker]) : nullptr;
      groups.for_each_in(batch, [&](Count group, Count first, Count count) {
        const std::span own(pairs + first, count);
        const bool is_known =
            amounts ? counter.weigh(own, amounts + first) : (counter.count(own), true);
        for (Count at = group * formulas.size(); const CountFormula& formula : formulas) {
          const auto [value, caveat] =
              is_known ? value_of(formula, counter.classes, counter.outcomes) : CountedValue{NAN};
          values[at] = value, caveats[at++] = caveat;
        }
      });
    });
  };
  if (bits <= 4) return score_as(std::uint8_t{});
  bits <= 16 ? score_as(std::uint32_t{}) : score_as(std::uint64_t{});
}

}  // namespace metricore::engine
