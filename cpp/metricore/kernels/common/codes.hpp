#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// The position of a label among the classes, or of a bin in a table.
using Code = std::int32_t;

/// The whole numbers from `low` to `high`, both included.
struct LabelWindow {
  Code low;
  Code high;
};

/// Writes each label's distance from `window.low`. Returns whether all are in the window.
template <class Label>
using LabelOffsets = bool (*)(const Label* labels, Count count, LabelWindow window, Code* offsets);

struct CodeKernels {
  LabelOffsets<std::uint8_t> offsets_uint8;
  LabelOffsets<std::int32_t> offsets_int32;
  LabelOffsets<std::int64_t> offsets_int64;
  LabelOffsets<float> offsets_float;
  LabelOffsets<double> offsets_double;

  /// The smallest and the largest of one or more codes.
  LabelWindow (*extremes)(const Code* codes, Count count);

  /// Replaces each code by `table[code]`.
  void (*translate)(Code* codes, Count count, const Code* table);

  /// Replaces each row by its cell in a row-major table of `width` columns.
  void (*to_cells)(Code* rows, const Code* columns, Count count, Code width);

  /// Adds to `totals[code]` for each code. It compares all codes with each bin: keep `bins` small.
  void (*count_few)(const Code* codes, Count count, Code bins, std::uint32_t* totals);

  /// Writes the sums of the weights of the codes 0 to 3.
  void (*weigh_four)(const Code* codes, const double* weights, Count count, double* sums);

  /// Adds to the four cells of a row-major table, from two codes of one bit each.
  void (*count_bits)(const std::uint64_t* rows, const std::uint64_t* columns, Count count,
                     Count* cells);

  static const CodeKernels baseline, avx2, avx512;
};

}  // namespace metricore
