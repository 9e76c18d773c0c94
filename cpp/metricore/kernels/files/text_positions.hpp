#pragma once

// Where bytes of some kind stand in a text. Each function writes their positions in order, and
// returns the end of those. It needs room for kPositionPadding more than the text has bytes.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

inline constexpr Count kPositionPadding = 16;

struct TextPositionKernels {
  /// The delimiter, the quote, CR and LF.
  std::uint32_t* (*find_separators)(const char* text, Count size, char delimiter,
                                    std::uint32_t* positions);

  /// ASCII letters and the first bytes of other characters, unless an ASCII letter or digit comes
  /// just before.
  std::uint32_t* (*find_word_starts)(const char* text, Count size, std::uint32_t* positions);

  static const TextPositionKernels baseline, avx2, avx512;
};

}  // namespace metricore
