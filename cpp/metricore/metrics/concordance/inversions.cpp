// As in a radix sort. One pass counts the pairs whose ranks differ in their first digit, and brings
// the rows of each digit together, in their order. Those are then counted by themselves, until they
// are so few that the whole rank is one digit.

#include "metricore/metrics/concordance/inversions.hpp"

#include <bit>
#include <vector>

#include "metricore/metrics/concordance/masses.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::concordance {
namespace {

// So many rows and their tree stay in cache, and a plain sum of their weights keeps 12 digits.
constexpr Count kSpanRows = 16'384;
constexpr int kDigitBits = 8;

template <class Mass>
class InversionCounter {
 public:
  using Row = RankedRow<Mass>;
  using Rows = std::span<const Row>;

  /// The ranks are `ranks` consecutive ones from `lowest`.
  static Inversions<Mass> count(std::span<const Rows> pieces, std::uint32_t lowest, Count ranks) {
    if (pieces.size() > 1 || std::ssize(pieces[0]) > kSpanRows) {
      return InversionCounter(pieces, lowest, ranks).count_by_digit();
    }
    Scratch<Mass> seen(ranks);
    std::ranges::fill(seen, 0);
    return count_span(pieces[0], {lowest, 0, ranks}, seen.data());
  }

 private:
  InversionCounter(std::span<const Rows> pieces, std::uint32_t lowest, Count ranks)
      : ranks_(ranks) {
    const int shift =
        std::max<int>(std::bit_width(std::uint64_t(ranks - 1)), kDigitBits) - kDigitBits;
    digits_ = {lowest, shift, ((ranks - 1) >> shift) + 1};
    for (const Rows piece : pieces) {
      rows_ += std::ssize(piece);
      for (Count begin = 0; begin < std::ssize(piece); begin += kSpanRows) {
        spans_.push_back(
            piece.subspan(begin, std::min<Count>(kSpanRows, std::ssize(piece) - begin)));
      }
    }
  }

  static Inversions<Mass> count_span(Rows rows, RankDigits digits, Mass* seen) {
    const InversionKernelsFor<Mass>& table = kernels<PairKernels>();
    const Scratch<Mass> tree(tree_size(digits.count));
    return table.inversions(rows.data(), std::ssize(rows), digits, seen, tree.data());
  }

  Inversions<Mass> count_by_digit() const {
    const ThreadPool pool(rows_);
    const Count spans = std::ssize(spans_), digits = digits_.count;
    const bool is_last = digits_.shift == 0;
    // By span and digit. They first hold what a span has, and then what comes before it.
    std::vector<Mass> masses(spans * digits);
    std::vector<std::uint32_t> slots(spans * digits);
    pool.run(spans, [&](Count span, int) {
      tally(spans_[span], &masses[span * digits], &slots[span * digits]);
    });
    const std::vector<Count> starts = accumulate(masses, slots);

    const Scratch<Row> scattered(is_last ? 0 : rows_);
    std::vector<Inversions<Mass>> found(spans + (is_last ? 0 : digits));
    pool.run(spans, [&](Count span, int) {
      found[span] = count_span(spans_[span], digits_, &masses[span * digits]);
      if (is_last) return;
      found[span].tied = 0;  // Their later digits decide.
      scatter(spans_[span], &slots[span * digits], scattered.data());
    });
    pool.run(is_last ? 0 : digits, [&](Count digit, int) {
      const Rows own(&scattered[starts[digit]], starts[digit + 1] - starts[digit]);
      const Count below = digit << digits_.shift;
      found[spans + digit] = count({&own, 1}, digits_.lowest + below,
                                   std::min(ranks_ - below, Count{1} << digits_.shift));
    });

    RunningTotal<PairsOf<Mass>> inverted, tied;
    for (const Inversions<Mass>& part : found) inverted.add(part.inverted), tied.add(part.tied);
    return {inverted.value(), tied.value()};
  }

  void tally(Rows rows, Mass* __restrict masses, std::uint32_t* __restrict sizes) const {
    const auto [lowest, shift, digits] = digits_;
    for (const auto [rank, mass] : rows) {
      masses[(rank - lowest) >> shift] += std::max<Mass>(mass, 0);
      ++sizes[(rank - lowest) >> shift];
    }
  }

  /// Returns where the rows of each digit start, and then their number.
  std::vector<Count> accumulate(std::vector<Mass>& masses,
                                std::vector<std::uint32_t>& slots) const {
    const Count digits = digits_.count;
    std::vector<Count> starts(digits + 1);
    std::vector<RunningTotal<PairsOf<Mass>>> before(digits);
    for (Count first = 0; first < std::ssize(slots); first += digits) {
      for (Count digit = 0; digit < digits; ++digit) {
        before[digit].add(std::exchange(masses[first + digit], before[digit].value()));
        starts[digit + 1] += std::exchange(slots[first + digit], starts[digit + 1]);
      }
    }
    for (Count digit = 0; digit < digits; ++digit) starts[digit + 1] += starts[digit];
    for (Count first = 0; first < std::ssize(slots); first += digits) {
      for (Count digit = 0; digit < digits; ++digit) slots[first + digit] += starts[digit];
    }
    return starts;
  }

  void scatter(Rows rows, std::uint32_t* __restrict slots, Row* __restrict scattered) const {
    const auto [lowest, shift, digits] = digits_;
    for (const Row& row : rows) {
      Row* const place = scattered + slots[(row.rank - lowest) >> shift]++;
      __builtin_prefetch(reinterpret_cast<const char*>(place) + 64, 1);
      *place = row;
    }
  }

  Count ranks_, rows_ = 0;
  RankDigits digits_;
  std::vector<Rows> spans_;
};

}  // namespace

template <class Mass>
Inversions<Mass> count_inversions(std::span<const std::span<const RankedRow<Mass>>> pieces,
                                  Count ranks) {
  return InversionCounter<Mass>::count(pieces, 0, ranks);
}

template Inversions<std::int32_t> count_inversions(
    std::span<const std::span<const RankedRow<std::int32_t>>>, Count);
template Inversions<double> count_inversions(std::span<const std::span<const RankedRow<double>>>,
                                             Count);

}  // namespace metricore::concordance
