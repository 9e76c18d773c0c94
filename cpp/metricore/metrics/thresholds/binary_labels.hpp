#pragma once

#include <cstdint>
#include <optional>

#include "metricore/columns/column.hpp"

namespace metricore {

/// Labels read as positive or negative. Both classes are values that the column's type can hold.
struct BinaryLabels {
  Column column;
  std::optional<Number> positive;  // None where no row is positive.
  Number negative;
  bool others_are_negative = false;  // Otherwise a third class is an error.

  /// Sets bit i where row `begin + i` is positive, for up to kBlockRows rows.
  /// Returns false if a label is not acceptable.
  bool read(Count begin, Count count, std::uint64_t* is_positive) const;

  /// Throws if `read` fails anywhere.
  void require_valid() const;
};

}  // namespace metricore
