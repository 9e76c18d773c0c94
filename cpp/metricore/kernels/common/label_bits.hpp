#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Sets bit i of `bits` where `labels[i]` is `positive`; the rest of the last word is cleared.
/// Returns whether every label is one of the two.
template <class Label>
using MatchLabels = bool (*)(const Label* labels, Count count, Label positive, Label negative,
                             std::uint64_t* bits);

struct LabelBitKernels {
  MatchLabels<std::int8_t> match_int8;
  MatchLabels<std::int32_t> match_int32;
  MatchLabels<std::int64_t> match_int64;
  MatchLabels<float> match_float;
  MatchLabels<double> match_double;

  static const LabelBitKernels baseline, avx2, avx512;
};

}  // namespace metricore
