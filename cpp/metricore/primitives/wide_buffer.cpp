#include "metricore/primitives/wide_buffer.hpp"

#include "metricore/kernels/common/widening.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

WideValues WideBuffer::read(const Column& column, Count begin, Count count) {
  const ElementType type = column.type();
  if (type == ElementType::float32) {
    float buffer[kBlockRows];
    kernels<WideningKernels>().from_floats(column.read(begin, count, buffer), count, rounded);
    return {rounded};
  }
  if (type == ElementType::int64 || type == ElementType::uint64) {
    std::uint64_t buffer[kBlockRows];
    const bool exact = kernels<WideningKernels>().from_integers(
        column.read(begin, count, buffer), !is_unsigned(type), count, rounded, remainders);
    return {rounded, exact ? nullptr : remainders};
  }
  return {column.read(begin, count, rounded)};
}

}  // namespace metricore
