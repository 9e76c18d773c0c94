#pragma once

// What the core's tests share. Inputs are vectors of their exact size, so that AddressSanitizer
// sees a kernel that reads one row too many.

#include <doctest.h>

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_count.hpp"

namespace metricore::tests {

using Values = std::vector<double>;

/// Around the widths of vectors, of words of bits and of blocks.
inline constexpr Count kShortSizes[] = {1,  2,  3,  4,  5,  7,   8,   9,   15,   16,   17,  31,
                                        32, 33, 63, 64, 65, 127, 129, 257, 1023, 1024, 1025};

/// Enough rows for three threads.
inline constexpr Count kParallelSize = 100'003;

/// Calls `check(rows)` for the short sizes from `least` on, and for the parallel one.
inline void for_each_size(const std::function<void(Count)>& check, Count least = 1) {
  const auto check_size = [&](Count rows) {
    CAPTURE(rows);
    if (rows >= least) check(rows);
  };
  for (const Count rows : kShortSizes) check_size(rows);
  check_size(kParallelSize);
}

/// The same numbers on every platform, which the standard's distributions do not promise.
class Random {
 public:
  /// Strictly between 0 and 1.
  double share() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (static_cast<double>(state_ >> 12) + 0.5) * 0x1p-52;
  }

  template <class T = double>
  std::vector<T> between(Count size, double low, double high) {
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>(low + (high - low) * share());
    return values;
  }

  template <class T = std::int32_t>
  std::vector<T> below(Count size, Count limit) {
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>(static_cast<Count>(share() * limit));
    return values;
  }

  /// Codes among which each occurs, as far as there are rows.
  std::vector<std::int32_t> classes(Count size, Count limit) {
    std::vector<std::int32_t> codes = below(size, limit);
    for (Count code = 0; code < std::min(size, limit); ++code) codes[code] = code;
    return codes;
  }

 private:
  std::uint64_t state_ = 1;
};

template <class T>
Column column(const std::vector<T>& values) {
  return {"values", std::span<const T>(values)};
}

/// Of values that lie row after row.
template <class T>
Matrix matrix(const std::vector<T>& values, Count width) {
  constexpr Count size = sizeof(T);
  return {"values",
          element_type_of<T>,
          reinterpret_cast<const std::byte*>(values.data()),
          {std::ssize(values) / width, width * size},
          {width, size}};
}

/// Weights as the core takes them, and as a reference does.
struct RowWeights {
  Values values;
  bool are_given;

  std::optional<Column> given() const {
    return are_given ? std::optional(column(values)) : std::nullopt;
  }

  double sum(const std::function<double(Count)>& term) const {
    long double total = 0;
    for (Count row = 0; row < std::ssize(values); ++row) total += values[row] * term(row);
    return static_cast<double>(total);
  }

  double total() const {
    return sum([](Count) { return 1.0; });
  }
};

/// Calls `check(rows, weights, random)` for each size, with weights and without.
inline void for_each_weighting(const std::function<void(Count, const RowWeights&, Random&)>& check,
                               Count least = 1) {
  Random random;
  const auto check_both = [&](Count rows) {
    for (const bool weighted : {false, true}) {
      CAPTURE(weighted);
      check(rows, {weighted ? random.between(rows, 0.1, 2) : Values(rows, 1), weighted}, random);
    }
  };
  for_each_size(check_both, least);
}

/// `compute()` must give the same bits at every CPU level, on one thread and on three, and they
/// must be close to `expected`. A `tolerance` is absolute below 1, and relative above.
inline void check_everywhere(const std::function<Values()>& compute, const Values& expected,
                             double tolerance = 1e-12) {
  limit_simd_level(SimdLevel::baseline);
  set_thread_count(1);
  const Values first = compute();
  REQUIRE_EQ(first.size(), expected.size());
  for (std::size_t at = 0; at < first.size(); ++at) {
    const double found = first[at], wanted = expected[at];
    if (std::isnan(found) && std::isnan(wanted)) continue;
    if (std::abs(found - wanted) <= tolerance * std::max(1.0, std::abs(wanted))) continue;
    FAIL("value ", at, " is ", to_text(found), ", not ", to_text(wanted));
  }
  set_thread_count(3);
  for (int level = 0; level <= static_cast<int>(supported_simd_level()); ++level) {
    CAPTURE(level);
    limit_simd_level(static_cast<SimdLevel>(level));
    const Values again = compute();
    const auto is_same = [](double a, double b) { return a == b || (a != a && b != b); };
    REQUIRE_UNARY(std::ranges::equal(again, first, is_same));
  }
}

}  // namespace metricore::tests
