#include "metricore/analysis/intervals/ranged_placements.hpp"

#include "metricore/analysis/intervals/placements.hpp"
#include "metricore/analysis/intervals/units.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::intervals {
namespace {

template <class Key>
void find_key_ranges(const Column& scores, const Column& borders, std::int32_t* ranges) {
  const Count size = borders.size();
  const Scratch<Key> border_keys(size + kBlockRows + kPadding);
  for (Count begin = 0; begin < size; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, size - begin);
    if (!read_keys(borders, begin, count, border_keys.data() + begin)) fail_on_changed_input();
  }
  ThreadPool(scores.size()).run_spans(scores.size(), kBlockRows, [&](Count begin, Count end, int) {
    alignas(64) Key keys[kBlockRows + kPadding];
    if (!read_keys(scores, begin, end - begin, keys)) fail_on_changed_input();
    // All rows take each step of the search together, so that no load waits for another.
    std::int32_t places[kBlockRows] = {};
    const Count count = end - begin;
    for (Count left = size; left > 1; left -= left / 2) {
      const auto half = static_cast<std::int32_t>(left / 2);
      for (Count row = 0; row < count; ++row) {
        places[row] += half * (border_keys[places[row] + half] <= keys[row]);
      }
    }
    for (Count row = 0; row < count; ++row) {
      const Key border = border_keys[places[row]];
      ranges[begin + row] = 2 * places[row] + (border <= keys[row]) + (border < keys[row]);
    }
  });
}

}  // namespace

void find_score_ranges(const Column& scores, const Column& borders, std::int32_t* ranges) {
  if (borders.size() == 0) return void(std::fill_n(ranges, scores.size(), 0));
  if (scores.type() != borders.type()) fail("The borders are not of the scores' type.");
  with_key_type(scores.type(),
                [&]<class Key>(Key) { find_key_ranges<Key>(scores, borders, ranges); });
}

void write_pairs_won(const ScoredRows& rows, double* won) {
  const std::unique_ptr<Placements> model = Placements::of(rows);
  const double others[2] = {model->weight_of(kPositive), model->weight_of(kNegative)};
  if (others[kNegative] == 0 || others[kPositive] == 0)
    return void(std::fill_n(won, rows.size(), 0));
  ThreadPool(rows.size()).run_spans(rows.size(), kMorselRows, [&](Count first, Count last, int) {
    const Scratch<double> placements(2 * (last - first));
    double* next[2] = {placements.data(), placements.data() + (last - first)};
    const double* ends[2];
    for (const Side side : kSides) {
      ends[side] = next[side] + model->read(first / kMorselRows, side, next[side]);
    }
    for (Count begin = first; begin < last; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, last - begin);
      std::uint64_t is_positive[kBlockRows / 64];
      double buffer[kBlockRows];
      if (!rows.labels.read(begin, count, is_positive)) fail_on_changed_input();
      const double* const weights = read_optional(rows.weights, begin, count, buffer);
      for (Count row = 0; row < count; ++row) {
        const auto side = is_positive[row / 64] >> row % 64 & 1;
        const bool is_kept = !weights || weights[row] != 0;
        if (is_kept && next[side] == ends[side]) fail_on_changed_input();
        won[begin + row] = is_kept ? *next[side]++ * others[side] : 0;
      }
    }
  });
}

}  // namespace metricore::intervals
