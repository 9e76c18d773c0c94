#pragma once

#include <array>
#include <optional>
#include <vector>

#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/metrics/thresholds/binary_labels.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// Indexes anything that is kept per class.
enum Side { kNegative, kPositive };
inline constexpr Side kSides[] = {kNegative, kPositive};

/// The input of every threshold metric.
struct ScoredRows {
  /// Checks the lengths. The values are checked as they are read.
  ScoredRows(const BinaryLabels& labels, const Column& scores,
             const std::optional<Column>& weights);

  Count size() const { return scores.size(); }

  /// Finds the bad value that a kernel noticed. It scans in a fixed order, so that the error does
  /// not depend on threads.
  [[noreturn]] void fail_on_bad_values() const;

  BinaryLabels labels;
  Column scores;
  std::optional<Column> weights;
};

/// Calls `read(begin, count)` for short runs, spread over all rows, of about `wanted` rows in all.
/// Their places are pseudo-random, in case the data is periodic, and the same every time.
template <class Read>
void sample_rows(Count rows, Count wanted, const Read& read) {
  constexpr Count kRun = 8;
  const Count stretch = std::max(kRun, rows / ceil_div(wanted, kRun));
  std::uint64_t noise = 0;
  for (Count begin = 0; begin + stretch <= rows; begin += stretch) {
    noise = noise * 6364136223846793005 + 1442695040888963407;
    read(begin + static_cast<Count>((noise >> 16) % (stretch - kRun + 1)), kRun);
  }
}

/// Up to kBlockRows rows as keys, weights and a bit per row. The keys are padded.
template <class Key>
struct KeyedBlock {
  using Bits = std::array<std::uint64_t, kBlockRows / 64>;

  KeyedBlock() { is_kept.fill(~std::uint64_t{0}); }

  /// Reads and checks the rows.
  void read(const ScoredRows& rows, Count begin, Count count);

  /// Copies the kept rows of one class to padded arrays, and returns their number.
  Count choose(Side side, Count count, Key* chosen_keys, double* chosen_weights) const;

  alignas(64) Key keys[kBlockRows + kPadding];
  const double* weights = nullptr;
  Bits is_positive{};
  Bits is_kept;                      // Reading weights clears it where they are zero.
  bool saw_negative_weight = false;  // In any block so far.

 private:
  double weight_buffer_[kBlockRows];
};

/// Some rows as keys and weights, in padded arrays, one class apart from the other.
template <class Key>
struct ClassSplit {
  struct OneClass {
    Scratch<Key> keys;
    Scratch<double> weights;
    Count size = 0;
  };

  /// Reads and checks the rows from `begin` to `end`. Those of zero weight are left out.
  void read(const ScoredRows& rows, Count begin, Count end);

  std::array<OneClass, 2> of;
  bool saw_negative_weight = false;
};

}  // namespace metricore
