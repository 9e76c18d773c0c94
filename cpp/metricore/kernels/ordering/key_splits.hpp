#pragma once

#include "metricore/kernels/ordering/key_bins.hpp"

namespace metricore {

template <class Key>
struct KeySplitKernelsFor {
  /// Packs the keys below `pivot` at the front and returns their number. The others go to `rest`.
  /// Both keep their order, and both arrays are padded.
  Count (*split)(Key* keys, Count count, Key pivot, Key* rest);
};

struct KeySplitKernels : KeySplitKernelsFor<std::int32_t>, KeySplitKernelsFor<std::int64_t> {
  static const KeySplitKernels baseline, avx2, avx512;
};

}  // namespace metricore
