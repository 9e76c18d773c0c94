#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct Box {
  double left, top, right, bottom, area;
};

/// Boxes as one array per field. Each may be read a whole vector past its end.
struct BoxFields {
  const double *left, *top, *right, *bottom, *area;
  /// 0 for a crowd, else 1. Overlap with a crowd is a share of the other box, not of the union.
  const double* joins_union;
  Count size;
};

struct BoxOverlapKernels {
  /// The intersection over union of `box` with each of `others`, or 0 where they do not meet.
  void (*with_each)(const Box& box, const BoxFields& others, double* overlaps);

  /// Writes those of at least `least`, and whose they are, to padded arrays. Returns how many.
  Count (*reaching)(const Box& box, const BoxFields& others, double least, double* overlaps,
                    Count* positions);

  static const BoxOverlapKernels baseline, avx2, avx512;
};

}  // namespace metricore
