#pragma once

// Columns of labels that should hold no more than two classes.

#include <utility>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/common/label_bits.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

/// The lower and the higher of the first two distinct labels; the same twice if there is only one.
/// It reads no further than it must: the computing pass checks that there is no third.
std::pair<Number, Number> first_two_classes(const Column& labels);

/// Calls `body(match)` with the kernel whose label type keeps all values of `type` apart.
template <class Body>
auto with_matcher(ElementType type, const Body& body) {
  const LabelBitKernels& table = kernels<LabelBitKernels>();
  if (type == ElementType::float64) return body(table.match_double);
  if (is_floating(type)) return body(table.match_float);
  if (size_of(type) == 8) return body(table.match_int64);
  return size_of(type) == 1 ? body(table.match_int8) : body(table.match_int32);
}

/// Integers of the other signedness wrap around, as they do in Column::read.
template <class Label>
Label as_label(const Number& number) {
  return std::visit([](auto value) { return static_cast<Label>(value); }, number);
}

}  // namespace metricore
