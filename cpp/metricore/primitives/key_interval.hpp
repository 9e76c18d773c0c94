#pragma once

#include <cstdint>
#include <limits>

namespace metricore {

/// The keys from `lowest` to `highest`, both included.
template <class Key>
struct KeyInterval {
  Key lowest;
  Key highest;

  static KeyInterval all() {
    return {std::numeric_limits<Key>::min(), std::numeric_limits<Key>::max()};
  }

  bool is_one_key() const { return lowest == highest; }

  /// One less than the number of keys, which would not always fit.
  std::uint64_t width() const { return std::uint64_t(highest) - std::uint64_t(lowest); }
};

}  // namespace metricore
