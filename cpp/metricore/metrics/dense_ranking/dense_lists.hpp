#pragma once

// Input with one list in each row of a matrix, read and checked a block of rows at a time.

#include <variant>

#include "metricore/columns/matrix.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::ranking {

/// Compressed sparse rows, as SciPy holds them.
struct SparseRows {
  Column row_starts;
  Column indices;
  Column values;
  Count columns;
};

enum class GainRule {
  any,
  not_negative,
  indicator,  // Zero, or one other whole number throughout.
};

class DenseLists {
 public:
  using Gains = std::variant<Matrix, SparseRows>;

  /// Throws on empty input, and shapes that do not match. Sparse gains must be indicators.
  DenseLists(const Gains& gains, const Matrix& scores, GainRule rule);

  const Matrix& scores() const { return scores_; }

  /// One thread's memory. Each read replaces the last.
  struct Buffers {
    Scratch<double> gains, scores;
    Scratch<std::uint64_t> integers;
  };

  const double* read_gains(const Block& block, Buffers& buffers) const;

  /// Doubles that are ordered within each row as the scores are.
  const double* read_scores(const Block& block, Buffers& buffers) const;

 private:
  void expand(const SparseRows& sparse, const Block& block, double* out) const;
  bool obey_rule(const double* gains, Count count, Buffers& buffers) const;
  [[noreturn]] void fail_on_bad_gains() const;

  /// All stored gains, in any shape.
  Matrix stored_gains() const;

  Gains gains_;
  Matrix scores_;
  GainRule rule_;
  double mark_ = 1;  // What an indicator holds for a relevant item.
};

}  // namespace metricore::ranking
