#include <bit>
#include <utility>

#include "metricore/kernels/classification/sparse_keys.hpp"
#include "metricore/metrics/classification/indicators.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

[[noreturn]] void fail_on_corrupt_indices() {
  fail("A sparse target has indices outside its shape. Run its check_format() to find them.");
}

/// Indexed by `2 * truth + predicted`, as the fields of Outcomes are.
struct LabelSums {
  CompensatedSum of[4];
};

/// How many of `count` rows from `begin` have few enough ones to stay in cache. At least one.
template <class Index>
Count rows_that_fit(const SparseOnes<Index>& ones, Count begin, Count count) {
  constexpr std::uint64_t kMostKeys = 4 * kBlockRows;
  const std::uint64_t first = ones.row_starts[begin];
  while (count > 1 && ones.row_starts[begin + count] - first > kMostKeys) count /= 2;
  return count;
}

/// The ones of some rows, checked, as the keys of kernels/classification/sparse_keys.hpp.
class KeyRun {
 public:
  explicit KeyRun(Count labels)
      : labels_(labels), label_bits_(std::bit_width<std::uint64_t>(labels - 1)) {}

  Count most_rows() const { return Count{1} << (kSparseKeyBits - label_bits_); }
  Count row_of(SparseKey key) const { return key >> label_bits_; }
  Count label_of(SparseKey key) const { return key & ((1 << label_bits_) - 1); }

  std::span<const SparseKey> truth, predicted;

  template <class Index>
  void read(const SparseOnes<Index>& true_ones, const SparseOnes<Index>& predicted_ones,
            Count begin, Count count) {
    truth = keys_of(true_ones, begin, count, rooms_[0]);
    predicted = keys_of(predicted_ones, begin, count, rooms_[1]);
  }

  std::span<const SparseKey> common() {
    SparseKey* const keys = rooms_[2].at_least(std::ssize(truth) + kSparseKeyPadding);
    return {keys,
            keys + kernels<SparseKeyKernels>().intersect(truth.data(), predicted.data(), keys)};
  }

  /// Calls `visit(key, is_true, is_predicted)` for each key on either side, in order.
  void merge(const auto& visit) const {
    const SparseKey *next_true = truth.data(), *next_predicted = predicted.data();
    for (SparseKey key; (key = std::min(*next_true, *next_predicted)) != kNoSparseKey;) {
      const bool is_true = *next_true == key, is_predicted = *next_predicted == key;
      next_true += is_true;
      next_predicted += is_predicted;
      visit(key, is_true, is_predicted);
    }
  }

 private:
  template <class Index>
  std::span<const SparseKey> keys_of(const SparseOnes<Index>& ones, Count begin, Count count,
                                     Scratch<SparseKey>& room) const {
    const Count first = ones.row_starts[begin], end = ones.row_starts[begin + count];
    if (first < 0 || first > end || end > std::ssize(ones.labels)) fail_on_corrupt_indices();
    SparseKey* const keys = room.at_least(end - first + kSparseKeyPadding);
    const SparseKeyKernels& kernel = kernels<SparseKeyKernels>();
    const auto write =
        std::get<WriteSparseKeys<Index>>(std::pair(kernel.from_narrow, kernel.from_wide));
    const SparseFault fault =
        write({&ones.row_starts[begin], count, ones.labels.data(), first, end}, labels_,
              label_bits_, keys);
    if (fault == SparseFault::bad_index) fail_on_corrupt_indices();
    if (fault == SparseFault::not_rising) throw NotIndicators{};
    return {keys, keys + (end - first)};
  }

  Count labels_;
  int label_bits_;
  Scratch<SparseKey> rooms_[3];
};

template <class Index>
class SparseIndicators final : public IndicatorPair {
 public:
  SparseIndicators(SparseOnes<Index> truth, SparseOnes<Index> predicted, Count labels)
      : IndicatorPair(std::ssize(truth.row_starts) - 1, labels, ones_in(truth, predicted)),
        truth_(truth),
        predicted_(predicted) {
    if (truth.row_starts.size() != predicted.row_starts.size()) fail_on_corrupt_indices();
  }

 private:
  static Count ones_in(const SparseOnes<Index>& truth, const SparseOnes<Index>& predicted) {
    return std::ssize(truth.labels) + std::ssize(predicted.labels);
  }

  /// Calls `visit(keys, their first row - begin)` for runs that cover `count` rows.
  template <class Visit>
  void for_each_run(Count begin, Count count, const Visit& visit) const {
    KeyRun run(labels());
    for (Count done = 0, height; done < count; done += height) {
      height = std::min({count - done, kBlockRows, run.most_rows()});
      height = rows_that_fit(predicted_, begin + done, rows_that_fit(truth_, begin + done, height));
      run.read(truth_, predicted_, begin + done, height);
      visit(run, done);
      poll_interrupt();
    }
  }

  void count_ones(Count begin, Count count, RowOnes* ones) const override {
    const auto ones_of = [](const SparseOnes<Index>& side, Count row) {
      return static_cast<Code>(std::uint64_t(side.row_starts[row + 1]) - side.row_starts[row]);
    };
    for (Count row = 0; row < count; ++row) {
      ones[row] = {ones_of(truth_, begin + row), ones_of(predicted_, begin + row), 0};
    }
    for_each_run(begin, count, [=](KeyRun& run, Count done) {
      for (const SparseKey key : run.common()) ++ones[done + run.row_of(key)].in_both;
    });
  }

  /// Calls `use(begin, count, weights)` for the blocks of rows from `first` to `end`.
  template <class Use>
  static void for_each_weighted_block(const Column& weights, Count first, Count end,
                                      const Use& use) {
    double buffer[kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      use(begin, count, weights.read(begin, count, buffer));
      poll_interrupt();
    }
  }

  /// Every row starts as a true negative of every label. Moving its weight out of a compensated
  /// sum, rather than subtracting totals at the end, keeps small remainders accurate.
  std::vector<Outcomes> weigh_part(const Column& weights, Count first, Count end) const {
    LabelSums start;
    for_each_weighted_block(weights, first, end, [&](Count, Count count, const double* weight) {
      for (Count row = 0; row < count; ++row) start.of[0].add(weight[row]);
    });
    std::vector<LabelSums> sums(labels(), start);
    for_each_weighted_block(
        weights, first, end, [&](Count begin, Count count, const double* weight) {
          for_each_run(begin, count, [&](const KeyRun& run, Count done) {
            run.merge([&](SparseKey key, bool is_true, bool is_predicted) {
              LabelSums& own = sums[run.label_of(key)];
              own.of[0].add(-weight[done + run.row_of(key)]);
              own.of[2 * is_true + is_predicted].add(weight[done + run.row_of(key)]);
            });
          });
        });
    std::vector<Outcomes> outcomes(labels());
    std::ranges::transform(sums, outcomes.begin(), [](const LabelSums& own) {
      return Outcomes{own.of[0].value(), own.of[1].value(), own.of[2].value(), own.of[3].value()};
    });
    return outcomes;
  }

  std::vector<Outcomes> count_part(Count first, Count end) const {
    std::vector<Outcomes> outcomes(labels());
    for_each_run(first, end - first, [&](KeyRun& run, Count) {
      for (const SparseKey key : run.truth) ++outcomes[run.label_of(key)].fn;
      for (const SparseKey key : run.predicted) ++outcomes[run.label_of(key)].fp;
      for (const SparseKey key : run.common()) ++outcomes[run.label_of(key)].tp;
    });
    for (Outcomes& own : outcomes) {
      own.fn -= own.tp;
      own.fp -= own.tp;
      own.tn = end - first - own.total();
    }
    return outcomes;
  }

  std::vector<Outcomes> sum_by_label(const std::optional<Column>& weights) const override {
    const Count work = rows() + ones_in(truth_, predicted_);
    std::vector<std::vector<Outcomes>> parts(parts_for(work, Count{4} * labels()));
    const Count part_rows = ceil_div(rows(), std::ssize(parts));
    ThreadPool(work).run(std::ssize(parts), [&](Count part, int) {
      const Count first = std::min(rows(), part * part_rows),
                  end = std::min(rows(), first + part_rows);
      parts[part] = weights ? weigh_part(*weights, first, end) : count_part(first, end);
    });
    std::vector<Outcomes> outcomes(labels());
    for (const std::vector<Outcomes>& part : parts) {
      for (Code label = 0; label < labels(); ++label) outcomes[label] += part[label];
    }
    if (weights) check_weights(*weights, outcomes[0].total());
    return outcomes;
  }

  SparseOnes<Index> truth_;
  SparseOnes<Index> predicted_;
};

}  // namespace

template <class Index>
std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<Index> truth,
                                                 SparseOnes<Index> predicted, Count labels) {
  return std::make_unique<SparseIndicators<Index>>(truth, predicted, labels);
}

template std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<std::int32_t>,
                                                          SparseOnes<std::int32_t>, Count);
template std::unique_ptr<IndicatorPair> sparse_indicators(SparseOnes<std::int64_t>,
                                                          SparseOnes<std::int64_t>, Count);

}  // namespace metricore
