#pragma once

// Lists are ranked by doubles, which 64-bit integers need not fit.

#include <cstdint>

#include "metricore/columns/element_type.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::ranking {

constexpr bool is_wide_integer(ElementType type) {
  return type == ElementType::int64 || type == ElementType::uint64;
}

/// The nearest doubles, in `buffer`. It takes vectors, where Column::read takes one at a time.
const double* nearest_doubles(const std::uint64_t* integers, ElementType type, Count count,
                              Scratch<double>& buffer);

/// Doubles in `buffer` that are ordered among themselves exactly as the integers are.
const double* ordered_doubles(const std::uint64_t* integers, ElementType type, Count count,
                              Scratch<double>& buffer);

}  // namespace metricore::ranking
