#pragma once

#include <cmath>

namespace metricore {

/// A running sum that carries its rounding error along, so that error does not grow with length.
class CompensatedSum {
 public:
  CompensatedSum() = default;

  /// Until a term is added, the value is `start`, down to the sign of a zero.
  explicit CompensatedSum(double start) : sum_(start), error_(-0.0) {}

  void add(double term) {
    const double sum = sum_ + term;
    const double term_part = sum - sum_;
    error_ += (sum_ - (sum - term_part)) + (term - term_part);
    sum_ = sum;
  }

  void add(const CompensatedSum& other) {
    add(other.sum_);
    error_ += other.error_;
  }

  double value() const { return std::isfinite(sum_) ? sum_ + error_ : sum_; }

 private:
  double sum_ = 0;
  double error_ = 0;
};

}  // namespace metricore
