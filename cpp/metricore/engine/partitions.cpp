#include "metricore/engine/partitions.hpp"

#include <atomic>
#include <bit>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/streaming/border_sides.hpp"
#include "metricore/kernels/thresholds/row_blocks.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kSpanRows = 32 * kBlockRows;
constexpr Count kBlockWords = kBlockRows / 64;
constexpr Count kSpare = 64;  // Rows are scattered in whole words of bits.

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <class Body>
auto with_partition_type(ElementType type, const Body& body) {
  if (type == ElementType::float32) return body(float{});
  if (type == ElementType::float64) return body(double{});
  if (type == ElementType::int64) return body(std::int64_t{});
  if (type == ElementType::uint64) return body(std::uint64_t{});
  fail("A partition holds float32, float64, int64 or uint64.");
}

/// Copies the values whose bit is set to the padded array `out`, and returns their number.
template <class T>
Count choose(const T* values, const std::uint64_t* bits, Count count, T* out) {
  const ChoiceKernelsFor<BitsOf<T>>& table = kernels<BlockKernels>();
  return table.choose(reinterpret_cast<const BitsOf<T>*>(values), bits, count,
                      reinterpret_cast<BitsOf<T>*>(out));
}

/// The same for a block, where `out` has no padding.
template <class T>
Count choose_exactly(const T* values, const std::uint64_t* bits, Count count, T* out) {
  alignas(64) T chosen[kBlockRows + kSpare];
  return std::copy_n(chosen, choose(values, bits, count, chosen), out) - out;
}

/// Which rows go to each partition. Both passes use these bits, so they agree even if the input
/// changes.
class ClassBits {
 public:
  ClassBits(const ScoredRows& rows, const ThreadPool& pool)
      : sizes_(ceil_div(rows.size(), kSpanRows)) {
    for (auto& bits : bits_) bits = Scratch<std::uint64_t>(ceil_div(rows.size(), 64));
    pool.run_spans(rows.size(), kSpanRows, [&](Count first, Count end, int) {
      std::array<Count, 2> sizes{};
      for (Count begin = first; begin < end; begin += kBlockRows) {
        read_block(rows, begin, std::min(kBlockRows, end - begin), sizes);
      }
      sizes_[first / kSpanRows] = sizes;
    });
  }

  const std::uint64_t* from(Count row, Side side) const { return &bits_[side][row / 64]; }
  const std::vector<std::array<Count, 2>>& span_sizes() const { return sizes_; }
  bool saw_negative_weight() const { return saw_negative_weight_; }

 private:
  void read_block(const ScoredRows& rows, Count begin, Count count, std::array<Count, 2>& sizes) {
    std::uint64_t is_positive[kBlockWords] = {}, is_kept[kBlockWords];
    std::fill_n(is_kept, kBlockWords, ~std::uint64_t{0});
    if (!rows.labels.read(begin, count, is_positive)) rows.fail_on_bad_values();
    if (rows.weights) {
      double buffer[kBlockRows];
      const WeightFlags flags = kernels<BlockKernels>().inspect_weights(
          rows.weights->read(begin, count, buffer), count, is_kept);
      if (!flags.all_finite) rows.fail_on_bad_values();
      if (flags.any_negative) saw_negative_weight_ = true;
    }
    is_kept[(count - 1) / 64] &= ~std::uint64_t{0} >> (-count & 63);
    for (const Side side : kSides) {
      const std::uint64_t flip = side == kPositive ? 0 : ~std::uint64_t{0};
      for (Count word = 0; word < ceil_div(count, 64); ++word) {
        const std::uint64_t chosen = (is_positive[word] ^ flip) & is_kept[word];
        bits_[side][begin / 64 + word] = chosen;
        sizes[side] += std::popcount(chosen);
      }
    }
  }

  std::array<Scratch<std::uint64_t>, 2> bits_;
  std::vector<std::array<Count, 2>> sizes_;
  std::atomic<bool> saw_negative_weight_ = false;
};

template <class T>
bool all_finite(const T* values, Count count) {
  if constexpr (std::is_floating_point_v<T>) {
    alignas(64) BitsOf<T> keys[kBlockRows + kSpare];
    const KeyKernelsFor<BitsOf<T>>& convert = kernels<BlockKernels>();
    return convert.from_floats(values, count, keys);
  }
  return true;
}

template <class T>
ClassSizes partition_by_class(const ScoredRows& rows, T* values_out, double* weights_out) {
  const ThreadPool pool(rows.size());
  const ClassBits bits(rows, pool);
  ClassSizes found{{}, bits.saw_negative_weight()};
  std::vector<std::array<Count, 2>> starts;
  for (const auto& sizes : bits.span_sizes()) {
    starts.push_back(found.rows);
    for (const Side side : kSides) found.rows[side] += sizes[side];
  }
  pool.run_spans(rows.size(), kSpanRows, [&](Count begin, Count end, int) {
    std::array<Count, 2> next = starts[begin / kSpanRows];
    next[kPositive] += found.rows[kNegative];
    for (; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      alignas(64) T buffer[kBlockRows];
      alignas(64) double weight_buffer[kBlockRows];
      const T* const values = rows.scores.read(begin, count, buffer);
      if (!all_finite(values, count)) rows.fail_on_bad_values();
      const double* const weights =
          rows.weights ? rows.weights->read(begin, count, weight_buffer) : nullptr;
      for (const Side side : kSides) {
        const std::uint64_t* const chosen = bits.from(begin, side);
        if (weights) choose_exactly(weights, chosen, count, weights_out + next[side]);
        next[side] += choose_exactly(values, chosen, count, values_out + next[side]);
      }
    }
  });
  return found;
}

template <class T>
void copy_rows(const Column& column, Count begin, Count count, T* out) {
  const T* const rows = column.read(begin, count, out);
  if (rows != out) std::copy_n(rows, count, out);
}

/// Halves the borders again and again, and with them the rows of one span, which stay in cache.
template <class T>
class alignas(64) SpanPartitioner {
 public:
  struct Rows {
    T* values;
    double* weights;

    Rows operator+(Count rows) const { return {values + rows, weights ? weights + rows : nullptr}; }

    void copy(Count count, Rows out) const {
      std::copy_n(values, count, out.values);
      if (weights) std::copy_n(weights, count, out.weights);
    }
  };

  /// Writes `borders.size() + 1` sizes and `borders.size()` ties, where they are not zero.
  void scatter(const Column& values, const std::optional<Column>& weights, Count begin, Count count,
               std::span<const T> borders, Rows out, Count* sizes, double* ties) {
    const Count room = (2 * std::bit_width(borders.size()) + 1) * kStride;
    const Rows padded{values_.at_least(room), weights ? weights_.at_least(room) : nullptr};
    copy_rows(values, begin, count, padded.values);
    if (weights) copy_rows(*weights, begin, count, padded.weights);
    out_ = out;
    split(padded, count, borders, padded + kStride, sizes, ties);
  }

 private:
  static constexpr Count kStride = kSpanRows + kSpare;

  void split(Rows rows, Count count, std::span<const T> borders, Rows room, Count* sizes,
             double* ties) {
    if (count == 0) return;
    if (borders.empty()) {
      rows.copy(count, out_);
      out_ = out_ + count;
      *sizes = count;
      return;
    }
    const Count middle = std::ssize(borders) / 2;
    const BorderKernelsFor<T>& table = kernels<BorderKernels>();
    const Rows above = room, below = room + kStride;
    BorderSide<T> upper_side{above.values, is_above_}, lower_side{below.values, is_below_};
    std::fill_n(rows.values + count, -count & 63, borders[middle]);
    table.separate(rows.values, ceil_div(count, 64), borders[middle], upper_side, lower_side);
    const Count higher = upper_side.size, lower = lower_side.size;
    ties[middle] = static_cast<double>(count - higher - lower);
    if (rows.weights) {
      if (higher + lower < count) ties[middle] = weigh_tie(rows.weights, count, room.weights);
      choose(rows.weights, is_above_, count, above.weights);
      choose(rows.weights, is_below_, count, below.weights);
    }
    split(above, higher, borders.first(middle), below + kStride, sizes, ties);
    split(below, lower, borders.subspan(middle + 1), below + kStride, sizes + middle + 1,
          ties + middle + 1);
  }

  double weigh_tie(const double* weights, Count count, double* room) const {
    std::uint64_t is_equal[kSpanRows / 64];
    for (Count word = 0; word < ceil_div(count, 64); ++word) {
      is_equal[word] = ~(is_above_[word] | is_below_[word]);
    }
    return total_of({room, room + choose(weights, is_equal, count, room)}).value();
  }

  Scratch<T> values_;
  Scratch<double> weights_;
  Rows out_{};
  std::uint64_t is_above_[kSpanRows / 64], is_below_[kSpanRows / 64];
};

template <class T>
ScatteredRows scatter_to_ranges(const Column& values, const std::optional<Column>& weights,
                                std::span<const T> borders, const PartitionRows& out) {
  using Rows = typename SpanPartitioner<T>::Rows;
  const Count spans = ceil_div(values.size(), kSpanRows), ranges = std::ssize(borders) + 1;
  const Scratch<T> span_values(values.size());
  const Scratch<double> span_weights(weights ? values.size() : 0);
  const Rows by_span{span_values.data(), weights ? span_weights.data() : nullptr};
  std::vector<Count> sizes(spans * ranges), places(spans * ranges);
  std::vector<double> ties(spans * ranges);
  const ThreadPool pool(values.size());
  std::vector<SpanPartitioner<T>> partitioners(pool.size());
  pool.run_spans(values.size(), kSpanRows, [&](Count begin, Count end, int worker) {
    const Count first = begin / kSpanRows * ranges;
    partitioners[worker].scatter(values, weights, begin, end - begin, borders, by_span + begin,
                                 &sizes[first], &ties[first]);
  });

  ScatteredRows scattered;
  for (Count range = 0, place = 0; range < ranges; ++range) {
    const Count start = place;
    CompensatedSum tie;
    for (Count cell = range; cell < spans * ranges; cell += ranges) {
      places[cell] = std::exchange(place, place + sizes[cell]);
      tie.add(ties[cell]);
    }
    scattered.between.push_back(place - start);
    if (range + 1 < ranges) scattered.at.push_back(tie.value());
  }
  pool.run(spans, [&](Count span, int) {
    Rows part = by_span + span * kSpanRows;
    for (Count cell = span * ranges; cell < (span + 1) * ranges; ++cell) {
      part.copy(sizes[cell], Rows{static_cast<T*>(out.values), out.weights} + places[cell]);
      part = part + sizes[cell];
    }
  });
  return scattered;
}

}  // namespace

ClassSizes partition_by_class(const ScoredRows& rows, const PartitionRows& out) {
  return with_partition_type(out.type, [&]<class T>(T) {
    return partition_by_class(rows, static_cast<T*>(out.values), out.weights);
  });
}

ScatteredRows scatter_to_ranges(const Column& values, const std::optional<Column>& weights,
                                const PartitionRows& borders, const PartitionRows& out) {
  if (weights) require_same_length(values, *weights);
  return with_partition_type(borders.type, [&]<class T>(T) {
    return scatter_to_ranges(values, weights,
                             std::span(static_cast<const T*>(borders.values), borders.size), out);
  });
}

CompensatedSum total_of(std::span<const double> weights) {
  double parts[2];
  kernels<BorderKernels>().compensated_sum(weights.data(), std::ssize(weights), parts);
  CompensatedSum total(parts[0]);
  total.add(parts[1]);
  return total;
}

}  // namespace metricore
