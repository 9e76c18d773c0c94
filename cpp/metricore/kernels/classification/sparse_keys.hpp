#pragma once

// The ones of some rows of a sparse matrix as one sorted list of keys, `row << label_bits | label`.
// Work on such a list takes no branch at the end of a row, where most would be mispredicted.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

using SparseKey = std::int32_t;

inline constexpr int kSparseKeyBits = 30;

/// Above all keys. A list is followed by this many of it, and any output needs as much spare room.
inline constexpr SparseKey kNoSparseKey = INT32_MAX;
inline constexpr Count kSparseKeyPadding = 32;

enum class SparseFault { none, bad_index, not_rising };

template <class Index>
struct SparseRun {
  const Index* row_starts;  // One more than there are rows. They are not trusted.
  Count rows;
  const Index* labels;  // Of the whole matrix.
  Count first, end;     // Of these rows' labels.
};

template <class Index>
using WriteSparseKeys = SparseFault (*)(SparseRun<Index> run, Count labels, int label_bits,
                                        SparseKey* keys);

struct SparseKeyKernels {
  WriteSparseKeys<std::int32_t> from_narrow;
  WriteSparseKeys<std::int64_t> from_wide;

  /// Writes the keys that both lists have, and returns how many those are.
  Count (*intersect)(const SparseKey* first, const SparseKey* second, SparseKey* common);

  static const SparseKeyKernels baseline, avx2, avx512;
};

}  // namespace metricore
