#pragma once

// Errors about input. Each names the argument, the fault, where it is, and the way out.
// Kernels only notice that something is wrong; these slower scans then find out what.

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "metricore/columns/column.hpp"
#include "metricore/runtime/interrupt.hpp"

namespace metricore {

/// Joins text and numbers.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else if constexpr (std::is_convertible_v<Part, std::string_view>) {
      text += std::string_view(part);
    } else {
      text += to_text(part);
    }
  };
  (append(parts), ...);
  return text;
}

/// Throws std::invalid_argument, which reaches Python as a ValueError.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(message(parts...));
}

/// Weights of both signs that add up to zero. It reaches Python as a ZeroDivisionError.
struct CancellingWeights : std::domain_error {
  CancellingWeights()
      : domain_error("sample_weight adds up to zero, so no mean exists. Change the weights.") {}
};

struct BadRows {
  Count count = 0;
  Count first = 0;

  void add(Count row) {
    if (count++ == 0) first = row;
  }

  /// If there are any: "y_score has 3 NaN values, the first at row 1041. <advice>"
  void refuse_any(std::string_view name, std::string_view adjective, std::string_view advice) const;
};

/// The rows whose value, read as T, is bad.
template <class T = double, class IsBad>
BadRows find_bad_rows(const Column& column, const IsBad& is_bad) {
  BadRows bad;
  T buffer[kBlockRows];
  for (Count begin = 0; begin < column.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, column.size() - begin);
    const T* values = column.read(begin, count, buffer);
    for (Count row = 0; row < count; ++row) {
      if (is_bad(values[row])) bad.add(begin + row);
    }
    poll_interrupt();
  }
  return bad;
}

void require_rows(const Column& column);
void require_same_length(const Column& first, const Column& second);
void require_finite(const Column& column);
void require_no_missing(std::string_view name, BadRows missing);
[[noreturn]] void refuse_zero_weights(const Column& weights);

/// For when a kernel saw bad input and the scans find none.
[[noreturn]] void refuse_changed_input();

}  // namespace metricore
