#pragma once

// A tally counts the rows of one key: the negative ones in its lowest byte, and the positive ones
// in the next. A table has one for every key of an interval, and most of them are zero.

#include "metricore/kernels/ordering/key_bins.hpp"

namespace metricore {

/// Tables are this many entries long, or a multiple.
inline constexpr Count kTallyStep = 32;

/// The most entries that `twice_pairs` takes at once: its lanes count in 32 bits.
inline constexpr Count kTallyBlock = 4096;

struct TalliedPairs {
  Count positives;
  Count negatives;
  Count twice_u;  // A positive row wins against the negative ones of later entries.
};

/// Each leaves the table all zeros.
struct TallyKernels {
  TalliedPairs (*twice_pairs)(std::uint16_t* table, Count size);

  /// Writes the tallies that are not zero, and their keys, to padded arrays. Returns their number.
  Count (*pack)(std::uint16_t* table, Count size, std::int32_t first_key, std::int32_t* keys,
                std::uint32_t* tallies);

  static const TallyKernels baseline, avx2, avx512;
};

}  // namespace metricore
