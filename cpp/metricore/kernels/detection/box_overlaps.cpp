#include "metricore/kernels/detection/box_overlaps.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr Count kStep = kLanes<double>;

/// Rounds as pycocotools does, so that an overlap right at a threshold falls on the same side.
inline Vector<double> overlaps_at(const Box& box, const BoxFields& others, Count at) {
  const auto shared = [at](double low, double high, const double* lows, const double* highs) {
    return max(min(splat(high), load(highs + at)) - max(splat(low), load(lows + at)), splat(0.0));
  };
  const auto both = shared(box.left, box.right, others.left, others.right) *
                    shared(box.top, box.bottom, others.top, others.bottom);
  const auto either = load(others.joins_union + at) != 0 ? box.area + load(others.area + at) - both
                                                         : splat(box.area);
  return both > 0 ? both / either : splat(0.0);
}

void overlaps_with_each(const Box& box, const BoxFields& others, double* overlaps) {
  Count at = 0;
  for (; at + kStep <= others.size; at += kStep) store(overlaps + at, overlaps_at(box, others, at));
  const Vector<double> rest = overlaps_at(box, others, at);
  for (Count lane = 0; at + lane < others.size; ++lane) overlaps[at + lane] = rest[lane];
}

Count overlaps_reaching(const Box& box, const BoxFields& others, double least, double* overlaps,
                        Count* positions) {
  Count found = 0;
  for (Count at = 0; at < others.size; at += kStep) {
    const Vector<double> values = overlaps_at(box, others, at);
    const Vector<Count> places = lane_numbers<Count>() + at;
    const std::uint64_t chosen = bits_in_all(values >= least, places < others.size);
    if (chosen == 0) continue;
    store_chosen(overlaps + found, values, chosen);
    found = store_chosen(positions + found, places, chosen) - positions;
  }
  return found;
}

}  // namespace

const BoxOverlapKernels BoxOverlapKernels::METRICORE_LEVEL = {overlaps_with_each,
                                                              overlaps_reaching};

}  // namespace metricore
