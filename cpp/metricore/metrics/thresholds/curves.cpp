#include "metricore/metrics/thresholds/curves.hpp"

#include <algorithm>
#include <limits>

#include "metricore/kernels/thresholds/row_blocks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

constexpr Count kKeepWords = kBlockRows / 64;

template <class Score, class Out>
void write_scores(const Points& points, Out* out, bool starts_at_origin, bool reversed) {
  const std::int64_t* __restrict const keys = points.keys;
  for (Count point = 0, size = points.size; point < size; ++point) {
    out[point] = static_cast<Out>(score_of<Score>(keys[point]));
  }
  if (starts_at_origin) out[0] = std::numeric_limits<Out>::infinity();
  if (reversed) std::reverse(out, out + points.size);
}

}  // namespace

Curve::Curve(const KeptSweep& sweep, Thinning thinning, bool keeps_highest_score)
    : sweep_(sweep), thinning_(thinning), leading_points_kept_(keeps_highest_score ? 2 : 1) {
  const auto kept = sweep.fold<Count>([&](Count& count, const Points& points) {
    std::uint64_t keeps[kKeepWords];
    thin(points, keeps);
    for (Count word = 0; word * 64 < points.size; ++word) count += std::popcount(keeps[word]);
  });
  first_of_range_.assign(1, 0);
  for (const Count count : kept) first_of_range_.push_back(first_of_range_.back() + count);
}

Thinning Curve::at_most(const KeptSweep& sweep, Count points) {
  sweep.whole().require_no_negative_weights("max_points");
  // The points on both sides of each grid line stay, and so do the ends.
  const double lines = static_cast<double>((points - 2) / 2);
  const auto [positives, negatives] = sweep.totals();
  const double per_class = sweep.whole().has_both_classes() ? lines / 2 : lines;
  const auto density = [=](double total) {
    return total > 0 ? std::min(per_class / total, std::numeric_limits<double>::max()) : 0;
  };
  return {Thinning::keep_grid_crossings, {density(positives), density(negatives)}};
}

void Curve::thin(const Points& points, std::uint64_t* keeps) const {
  kernels<PointKernels>().thin(points, thinning_, keeps);
  for (Count bit = 0; points.first + bit < leading_points_kept_; ++bit) keeps[0] |= 1 << bit;
  if (points.size % 64 != 0) keeps[points.size / 64] &= (std::uint64_t{1} << points.size % 64) - 1;
}

void Curve::write(std::span<const Axis> axes, void* thresholds, bool widened, bool reversed) const {
  const auto write_points = [&](const Points& points, Count position) {
    if (points.size == 0) return;
    const Count first = reversed ? size() - position - points.size : position;
    for (const auto& [measure, values] : axes) {
      evaluate(measure, points, sweep_.totals(), values + first);
      if (reversed) std::reverse(values + first, values + first + points.size);
    }
    with_score_type(sweep_.score_type(), [&]<class Score>(Score) {
      const auto write_as = [&](auto* out) {
        write_scores<Score>(points, out + first, position == 0, reversed);
      };
      widened ? write_as(static_cast<double*>(thresholds))
              : write_as(static_cast<Score*>(thresholds));
    });
  };

  const ChoiceKernelsFor<std::int64_t>& key_choice = kernels<BlockKernels>();
  const ChoiceKernelsFor<double>& count_choice = kernels<BlockKernels>();
  std::vector<Count> position = first_of_range_;
  sweep_.walk([&](Count range, const Points& points) {
    std::uint64_t keeps[kKeepWords];
    thin(points, keeps);
    PointBlock block;
    Points kept = block.points(0);
    kept.size = key_choice.choose(points.keys - 1, keeps, points.size, kept.keys);
    count_choice.choose(points.tp - 1, keeps, points.size, kept.tp);
    count_choice.choose(points.fp - 1, keeps, points.size, kept.fp);
    write_points(kept, position[range]);
    position[range] += kept.size;
  });
  PointBlock last;
  last.set(0, sweep_.point_before(sweep_.ranges()));
  write_points(last.points(1), size() - 1);
}

}  // namespace metricore
