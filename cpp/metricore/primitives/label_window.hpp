#pragma once

// Most labels are small whole numbers, whatever their dtype. For those, a subtraction does the work
// of a hash table, and a sample usually tells the range, so that no pass is spent on finding it.

#include <optional>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/common/codes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

/// Holds every other window. Its offsets just fit a Code.
inline constexpr LabelWindow kWidestWindow = {-(1 << 30), (1 << 30) - 2};

constexpr Code width_of(LabelWindow window) { return window.high - window.low + 1; }

constexpr LabelWindow spanning(LabelWindow a, LabelWindow b) {
  return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/// The widest window that is worth a table with an entry per value.
constexpr Count widest_table(Count rows) { return 1024 + 2 * rows; }

/// Returns `use(kernel)`, with the LabelOffsets kernel for the type that `type` is best read as.
template <class Use>
auto with_offsets_kernel(ElementType type, const Use& use) {
  const CodeKernels& kernel = kernels<CodeKernels>();
  if (type == ElementType::float64) return use(kernel.offsets_double);
  if (is_floating(type)) return use(kernel.offsets_float);
  if (is_boolean(type) || type == ElementType::uint8) return use(kernel.offsets_uint8);
  if (size_of(type) == 8 || type == ElementType::uint32) return use(kernel.offsets_int64);
  return use(kernel.offsets_int32);
}

/// Writes the distances from `window.low` of up to kBlockRows rows. False, with nothing of use in
/// `offsets`, if one of them is not a whole number in the window.
bool read_offsets(const Column& column, Count begin, Count count, LabelWindow window,
                  Code* offsets);

/// Whether `read_bits` takes the window: two values that every type holds.
constexpr bool suits_bits(LabelWindow window) {
  return width_of(window) == 2 && window.low >= 0 && window.high <= INT8_MAX;
}

/// As `read_offsets`, but with a bit per row. The rest of the last word is cleared.
bool read_bits(const Column& column, Count begin, Count count, LabelWindow window,
               std::uint64_t* bits);

/// A window that likely holds all of a column that has rows, and surely so if it is short.
/// None if the sample has labels that are not small whole numbers.
std::optional<LabelWindow> guess_window(const Column& column);

}  // namespace metricore
