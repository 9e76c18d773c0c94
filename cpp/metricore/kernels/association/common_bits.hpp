#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct CommonBitKernels {
  /// The length of a bitset is a multiple of this, and at most kMostWords.
  static constexpr Count kWordStep = 32;
  static constexpr Count kMostWords = 1024;

  /// The number of bits that are set in all of `count` bitsets, of which there is at least one.
  Count (*count)(const std::uint64_t* const* bitsets, Count count, Count words);

  /// Transposes a square of 64 by 64 bits in place: bit j of word i becomes bit i of word j.
  void (*transpose)(std::uint64_t* square);

  static const CommonBitKernels baseline, avx2, avx512;
};

}  // namespace metricore
