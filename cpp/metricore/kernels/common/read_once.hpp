#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct ReadOnceKernels {
  /// The exclusive or of `count` bytes: the least work that still has to read each of them.
  std::uint8_t (*fold)(const std::uint8_t* bytes, Count count);

  static const ReadOnceKernels baseline, avx2, avx512;
};

}  // namespace metricore
