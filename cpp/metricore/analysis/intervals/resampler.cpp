#include "metricore/analysis/intervals/resampler.hpp"

#include <cmath>

#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/key_sorter.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::intervals {
namespace {

/// The number at `position` in the SplitMix64 sequence that starts from `stream`.
std::uint64_t random_bits(std::uint64_t stream, Count position) {
  std::uint64_t bits = stream + 0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(position + 1);
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

DrawKey key_at(std::uint64_t stream, Count position) {
  const std::uint64_t bits = random_bits(stream, position);
  return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)};
}

/// Rows from the highest score down, as ResampleKernels::sweep takes them.
struct OrderedRows {
  Scratch<DrawKey> units;
  Scratch<double> weights;
  Scratch<std::uint8_t> ends_tie;

  DrawnRows drawn(Count begin, Count count) const {
    return {units.data() + begin, weights.data() + begin, count};
  }
  Count size() const { return units.size(); }
};

/// Writes the keys, and returns the weights, negated for the negative class. With `scales`, they
/// are at most about 1, so that the product of two totals cannot overflow.
template <class Key>
Scratch<double> read_signed(const ScoredRows& rows, bool scales, Key* keys) {
  Scratch<double> weights(rows.size());
  double largest = 0;
  for (Count begin = 0; begin < rows.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, rows.size() - begin);
    std::uint64_t is_positive[kBlockRows / 64];
    double buffer[kBlockRows];
    if (!rows.labels.read(begin, count, is_positive) ||
        !read_keys(rows.scores, begin, count, keys + begin)) {
      rows.fail_on_bad_values();
    }
    const double* const given = read_optional(rows.weights, begin, count, buffer);
    for (Count row = 0; row < count; ++row) {
      const double weight = given ? given[row] : 1;
      // The sign stands for the class, so a negative weight would change the row's class.
      if (weight < 0) fail_on_negative_weights(*rows.weights);
      largest = std::max(largest, weight);
      weights[begin + row] = weight * (2.0 * (is_positive[row / 64] >> row % 64 & 1) - 1);
    }
    poll_interrupt();
  }
  const double unit = scales ? unit_for(largest) : 1;
  for (double& weight : weights) weight *= unit;
  return weights;
}

template <class Key>
OrderedRows put_in_order(const ScoredRows& rows, bool scales, const DrawKey* units) {
  const Count size = rows.size();
  const Scratch<Key> keys(size + kPadding);
  const Scratch<double> weights = read_signed(rows, scales, keys.data());
  KeySorter<Key> sorter;
  const auto sorted = sorter.sort(keys.data(), size);
  OrderedRows ordered{Scratch<DrawKey>(size), Scratch<double>(size), Scratch<std::uint8_t>(size)};
  for (Count slot = 0; slot < size; ++slot) {
    ordered.units[slot] = units[sorted.rows[slot]];
    ordered.weights[slot] = weights[sorted.rows[slot]];
    ordered.ends_tie[slot] = slot + 1 == size || sorted.keys[slot] != sorted.keys[slot + 1];
  }
  return ordered;
}

std::optional<SweptMetric> own_kernel_for(const SweepFormula& formula) {
  if (formula.is_whole_area()) return SweptMetric::roc_auc;
  if (formula.kind == SweepFormula::average_precision) return SweptMetric::average_precision;
  return formula.is_ks() ? std::optional(SweptMetric::ks) : std::nullopt;
}

/// Any formula, for the first `lanes` resamples of a batch. One pass finds their totals, and a
/// second hands each resample's points to the same sums as a sweep does.
void sweep_batch(const OrderedRows& rows, const SweepFormula& formula, const DrawKey* keys,
                 Count lanes, double* values) {
  const auto trace = kernels<ResampleKernels>().trace;
  BatchFlagged totals, flagged;
  trace(rows.drawn(0, rows.size()), rows.ends_tie.data(), keys, &totals, nullptr);
  const auto whole = [&](Count lane) {
    return WholeCurve{{totals.tp[lane], totals.fp[lane]}, true};
  };
  for (Count lane = 0; lane < lanes; ++lane) require_finite_weight(whole(lane).totals);

  const Scratch<PointBlock> blocks(kResampleBatch);
  Points points[kResampleBatch];
  for (Count lane = 0; lane < kResampleBatch; ++lane) {
    blocks[lane].set(-1, {});
    points[lane] = blocks[lane].points(0);
    points[lane].keys = nullptr;
  }
  FormulaSums sums[kResampleBatch];
  for (Count begin = 0; begin < rows.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, rows.size() - begin);
    const Count size =
        trace(rows.drawn(begin, count), &rows.ends_tie[begin], keys, &flagged, points);
    if (size == 0) continue;
    for (Count lane = 0; lane < lanes; ++lane) {
      Points& own = points[lane];
      own.size = size;
      sums[lane].add(formula, whole(lane), own);
      own.tp[-1] = own.tp[size - 1], own.fp[-1] = own.fp[size - 1];
    }
  }
  for (Count lane = 0; lane < lanes; ++lane) values[lane] = sums[lane].finish(formula, whole(lane));
}

}  // namespace

Resampler::Resampler(Count rows, const std::optional<Column>& clusters, std::uint64_t seed)
    : resample_stream_(random_bits(seed, 0)) {
  require_few_enough(rows);
  units_ = Scratch<DrawKey>(rows);
  if (clusters) require_own_rows(*clusters);
  const std::uint64_t stream = random_bits(seed, 1);
  ThreadPool(rows).run_spans(rows, kBlockRows, [&](Count begin, Count end, int) {
    Count buffer[kBlockRows];
    const Count* const codes = clusters ? clusters->read(begin, end - begin, buffer) : nullptr;
    for (Count row = begin; row < end; ++row) {
      units_[row] = key_at(stream, codes ? codes[row - begin] : row);
    }
  });
}

void Resampler::require_own_rows(const Column& column) const {
  if (column.size() != rows()) fail(column.name(), " does not have the resampled rows.");
}

template <class Run>
void Resampler::for_each_batch(Resamples resamples, const Run& run) const {
  const ThreadPool pool(rows() * ceil_div(resamples.count, kResampleBatch));
  pool.run_spans(resamples.count, kResampleBatch, [&](Count begin, Count end, int) {
    DrawKey keys[kResampleBatch];
    for (Count lane = 0; lane < kResampleBatch; ++lane) {
      keys[lane] = key_at(resample_stream_, resamples.first + begin + lane);
    }
    run(keys, begin, end - begin);
  });
}

void Resampler::weigh(const std::optional<Column>& weights, Count resample, double* out) const {
  if (weights) require_own_rows(*weights);
  const DrawKey key = key_at(resample_stream_, resample);
  for_each_block(rows(), [&](Count begin, Count count) {
    double buffer[kBlockRows];
    const DrawnRows block = {&units_[begin], read_optional(weights, begin, count, buffer), count};
    kernels<ResampleKernels>().weigh(block, key, out + begin);
  });
}

void Resampler::sum(const std::optional<Column>& values, const std::optional<Numbering>& cells,
                    DrawLaw law, Resamples resamples, double* out) const {
  if (values) require_own_rows(*values);
  if (cells) require_own_rows(cells->codes);
  const Count width = cells ? cells->count : 1;
  const Scratch<std::int32_t> codes(cells ? rows() : 0);
  for (Count begin = 0; begin < codes.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, rows() - begin);
    const std::int32_t* const given = cells->codes.read(begin, count, &codes[begin]);
    for (Count row = 0; row < count; ++row) codes[begin + row] = cells->checked(given[row]);
  }

  for_each_batch(resamples, [&](const DrawKey* keys, Count first, Count lanes) {
    const Scratch<double> sums(width * kResampleBatch);
    std::ranges::fill(sums, 0);
    for (Count begin = 0; begin < rows(); begin += kBlockRows) {
      const Count count = std::min(kBlockRows, rows() - begin);
      double buffer[kBlockRows];
      const DrawnRows block = {&units_[begin], read_optional(values, begin, count, buffer), count};
      kernels<ResampleKernels>().add_to_cells(block, cells ? &codes[begin] : nullptr, law, keys,
                                              sums.data());
    }
    for (Count lane = 0; lane < lanes; ++lane) {
      double* const resample = out + (first + lane) * width;
      for (Count cell = 0; cell < width; ++cell)
        resample[cell] = sums[cell * kResampleBatch + lane];
    }
  });
}

void Resampler::sweep(const ScoredRows& scored, const SweepFormula& formula, Resamples resamples,
                      double* out) const {
  require_own_rows(scored.scores);
  const std::optional<SweptMetric> kernel = own_kernel_for(formula);
  const OrderedRows ordered = with_key_type(scored.scores.type(), [&]<class Key>(Key) {
    return put_in_order<Key>(scored, kernel.has_value(), units_.data());
  });
  for_each_batch(resamples, [&](const DrawKey* keys, Count first, Count lanes) {
    if (!kernel) return sweep_batch(ordered, formula, keys, lanes, out + first);
    double values[kResampleBatch];
    kernels<ResampleKernels>().sweep(ordered.drawn(0, rows()), ordered.ends_tie.data(), *kernel,
                                     keys, values);
    const bool is_gini = formula.kind == SweepFormula::gini;
    for (Count lane = 0; lane < lanes; ++lane) {
      out[first + lane] = is_gini ? 2 * values[lane] - 1 : values[lane];
    }
  });
}

}  // namespace metricore::intervals
