#include "metricore/engine/score_bins.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "metricore/metrics/thresholds/score_keys.hpp"

namespace metricore {
namespace {

/// About the logarithm, and 2^51 for each doubling. One bit short of a double's, to leave room.
std::int64_t log_position(double magnitude) { return std::bit_cast<std::int64_t>(magnitude) >> 1; }

/// Never falls as the score rises. For a probability it is about the logit, so scores keep their
/// resolution near 1 as well as near 0.
std::int64_t position_of(double score) {
  constexpr std::int64_t kHalvingsBelowOne = std::int64_t{52} << 51;
  if (score <= 0) return -log_position(std::abs(score));
  if (score <= 0.5) return log_position(score);
  if (score < 1) return 2 * log_position(0.5) - log_position(1 - score);
  return log_position(std::abs(score)) + kHalvingsBelowOne;
}

template <class Score>
void add_points(std::vector<ScoreBin>& bins, const Points& points, int dropped_bits) {
  const auto score = [&](Count point) -> double { return score_of<Score>(points.keys[point]); };
  for (Count first = 0, last; first < points.size; first = last + 1) {
    const std::int64_t bin = position_of(score(first)) >> dropped_bits;
    const auto is_inside = [&](Count point) {
      return point < points.size && position_of(score(point)) >> dropped_bits == bin;
    };
    last = first;
    while (is_inside(last + 8)) last += 8;
    for (const Count step : {4, 2, 1}) last += is_inside(last + step) ? step : 0;
    const Flagged weight{points.tp[last] - points.tp[first - 1],
                         points.fp[last] - points.fp[first - 1]};
    bins.push_back({score(first), score(last), weight});
  }
}

}  // namespace

std::vector<ScoreBin> bin_scores(const ScoredRows& rows, int dropped_bits) {
  const auto add = size_of(rows.scores.type()) == 8 ? add_points<double> : add_points<float>;
  std::vector<ScoreBin> all;
  for (const auto& range : sweep_once(rows)->fold<std::vector<ScoreBin>>(
           [=](auto& bins, const Points& points) { add(bins, points, dropped_bits); })) {
    all.insert(all.end(), range.begin(), range.end());
  }
  return all;
}

ScoreBins join_bins(std::span<const ScoreBin> first, std::span<const ScoreBin> second,
                    int dropped_bits, Count most_bins) {
  const Scratch<ScoreBin> all(std::ssize(first) + std::ssize(second));
  std::ranges::merge(first, second, all.data(), std::greater{}, &ScoreBin::highest,
                     &ScoreBin::highest);

  // Two neighbours share a bin once the highest bit in which their positions differ is dropped.
  const Scratch<std::uint8_t> differing_bits(all.size());
  std::array<Count, 65> neighbours{};
  for (Count bin = 1; bin < all.size(); ++bin) {
    const std::uint64_t difference =
        position_of(all[bin - 1].highest) ^ position_of(all[bin].highest);
    ++neighbours[differing_bits[bin] = std::bit_width(difference)];
  }
  Count size = 1;
  int bits = 64;
  while (bits > dropped_bits && size + neighbours[bits] <= most_bins) size += neighbours[bits--];

  ScoreBins joined{{}, bits};
  joined.bins.reserve(size);
  for (Count bin = 0; bin < all.size(); ++bin) {
    if (bin == 0 || differing_bits[bin] > bits) {
      joined.bins.push_back(all[bin]);
      continue;
    }
    ScoreBin& last = joined.bins.back();
    last.lowest = std::min(last.lowest, all[bin].lowest);
    last.weight = {last.weight.tp + all[bin].weight.tp, last.weight.fp + all[bin].weight.fp};
  }
  return joined;
}

}  // namespace metricore
