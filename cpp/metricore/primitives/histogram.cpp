#include "metricore/primitives/histogram.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kSpanEntries = 32 * kBlockRows;
constexpr Count kRowsPerRound = Count{1} << 30;  // So that 32-bit counters cannot overflow.
constexpr Count kMostParts = 64;

// Up to these sizes, comparing every row with every bin is quicker than adding to a table.
constexpr Code kFewBins = 9;
constexpr Code kFewWeighedBins = 4;

// No sum comes back to -0.0 unless a term is -0.0, and adding 0.0 to the terms rules that out.
constexpr double kNoRows = -0.0;

// An addition to memory waits for the last one to the same place, and most rows of skewed data
// fall in one bin. So consecutive rows take turns among several copies of a small table.
constexpr int kCopies = 4;

Count entries_of(const Binning& binning) { return binning.rows * binning.bins_per_row; }

int copies_of(const Binning& binning, std::size_t bin_bytes) {
  const bool stays_in_cache = binning.bins * bin_bytes * kCopies <= 32'768;
  return stays_in_cache && entries_of(binning) >= 8 * kBlockRows ? kCopies : 1;
}

/// Calls `use(begin, count, bins)` for each block of the rows from `first` to `end`.
template <class Use>
void for_each_binned_block(const Binning& binning, Count first, Count end, const Use& use) {
  const Count block_rows = rows_per_block(binning);
  alignas(64) Code on_stack[2 * kBlockRows];
  Scratch<Code> for_wide_row;
  Code* const bins = block_rows > 1 ? on_stack : for_wide_row.at_least(binning.bins_per_row);
  for (Count begin = first, blocks = 1; begin < end; begin += block_rows, ++blocks) {
    const Count count = std::min(block_rows, end - begin);
    binning.read(begin, count, bins);
    use(begin, count, bins);
    if (blocks % 256 == 0) poll_interrupt();
  }
}

/// Prefetches rows while bins are being added to, which leaves memory idle. The kernels prefetch
/// the next block themselves, so this takes the one after that.
class Upcoming {
 public:
  static constexpr int kEntriesPerStep = 8;

  Upcoming(const Binning& binning, const Column* weights, Count begin) {
    const Count row = std::min(begin + 2 * rows_per_block(binning), binning.rows - 1);
    const Column* const columns[] = {binning.sources[0], binning.sources[1], weights};
    for (int index = 0; index < kStreams; ++index) {
      if (!columns[index]) continue;
      const Chunk& chunk = columns[index]->chunk_of(row);
      streams_[index] = {chunk.data + (row - chunk.first_row) * chunk.stride,
                         chunk.stride * kEntriesPerStep / binning.bins_per_row};
    }
  }

  void fetch(Count step) const {
    for (const Stream& stream : streams_) read_ahead(stream.first, step * stream.step_bytes);
  }

 private:
  static constexpr int kStreams = 3;

  struct Stream {
    const void* first = &kSpanEntries;  // Any valid address: prefetching an unmapped one is slow.
    Count step_bytes = 0;
  } streams_[kStreams];
};

/// Calls `add(sum, entry)` for each entry, with the sum of its bin in one of the copies.
template <class Sum, class Add>
void scatter(const Code* bins, Count count, Sum* table, int copies, const Upcoming upcoming,
             const Add& add) {
  constexpr int kStep = Upcoming::kEntriesPerStep;
  const auto take_turns = [&]<int turns>() {
    Count entry = 0;
    for (; entry + kStep <= count; entry += kStep) {
      upcoming.fetch(entry / kStep);
#pragma GCC unroll 8
      for (int offset = 0; offset < kStep; ++offset) {
        add(table[Count{bins[entry + offset]} * turns + offset % turns], entry + offset);
      }
    }
    for (; entry < count; ++entry) add(table[Count{bins[entry]} * turns], entry);
  };
  copies == 1 ? take_turns.template operator()<1>() : take_turns.template operator()<kCopies>();
}

void count_round(const Binning& binning, Count first_row, Count rows, Count* totals) {
  const bool few = binning.bins <= kFewBins;
  const int copies = few ? 1 : copies_of(binning, sizeof(std::uint32_t));
  const Count stride = ceil_div(Count{binning.bins} * copies, 32) * 32;  // Whole cache lines.
  const ThreadPool pool(rows * binning.bins_per_row,
                        std::max<Count>(kSpanEntries, binning.bins / 2));
  const Scratch<std::uint32_t> tables(stride * pool.size());
  std::fill(tables.begin(), tables.end(), 0);

  const Count span_rows = ceil_div(2 * kSpanEntries, binning.bins_per_row);
  pool.run_spans(rows, span_rows, [&](Count begin, Count end, int worker) {
    std::uint32_t* const table = &tables[stride * worker];
    const auto add_block = [&](Count row, Count count, const Code* bins) {
      const Count entries = count * binning.bins_per_row;
      if (few) return kernels<CodeKernels>().count_few(bins, entries, binning.bins, table);
      scatter(bins, entries, table, copies, Upcoming(binning, nullptr, row),
              [](std::uint32_t& sum, Count) { ++sum; });
    };
    for_each_binned_block(binning, first_row + begin, first_row + end, add_block);
  });
  for (int worker = 0; worker < pool.size(); ++worker) {
    for (int copy = 0; copy < copies; ++copy) {
      const std::uint32_t* const table = &tables[stride * worker + copy];
      for (Count bin = 0; bin < binning.bins; ++bin) totals[bin] += table[bin * copies];
    }
  }
}

/// Four bins fit in registers. Their rows are counted too, to tell which have none.
void weigh_four(const Code* bins, const double* weights, Count count, Code used,
                CompensatedSum* table) {
  double sums[4];
  std::uint32_t rows[4] = {};
  kernels<CodeKernels>().weigh_four(bins, weights, count, sums);
  kernels<CodeKernels>().count_few(bins, count, used, rows);
  for (Code bin = 0; bin < used; ++bin) {
    if (rows[bin] > 0) table[bin].add(sums[bin] + 0.0);
  }
}

void weigh_part(const Binning& binning, const Column& weights, Count first, Count end,
                CompensatedSum* table, int copies) {
  const Count per_row = binning.bins_per_row;
  const Scratch<double> repeated(per_row > 1 ? per_row * rows_per_block(binning) : 0);
  for_each_binned_block(binning, first, end, [&](Count begin, Count count, const Code* bins) {
    alignas(64) double buffer[kBlockRows];
    const double* weight = weights.read(begin, count, buffer);
    if (per_row > 1) {
      for (Count row = 0; row < count; ++row)
        std::fill_n(&repeated[row * per_row], per_row, weight[row]);
      weight = repeated.data();
    }
    if (binning.bins <= kFewWeighedBins)
      return weigh_four(bins, weight, count * per_row, binning.bins, table);
    scatter(bins, count * per_row, table, copies, Upcoming(binning, &weights, begin),
            [weight](CompensatedSum& sum, Count entry) { sum.add(weight[entry] + 0.0); });
  });
}

}  // namespace

Count rows_per_block(const Binning& binning) {
  return std::clamp<Count>(2 * kBlockRows / binning.bins_per_row, 1, kBlockRows);
}

std::vector<Count> count_bins(const Binning& binning) {
  std::vector<Count> totals(binning.bins);
  for (Count first = 0; first < binning.rows; first += kRowsPerRound) {
    count_round(binning, first, std::min(kRowsPerRound, binning.rows - first), totals.data());
  }
  return totals;
}

std::vector<double> weigh_bins(const Binning& binning, const Column& weights) {
  const int copies =
      binning.bins <= kFewWeighedBins ? 1 : copies_of(binning, sizeof(CompensatedSum));
  const Count stride = ceil_div(Count{binning.bins} * copies, 8) * 8;
  const Count parts = parts_for(entries_of(binning), stride);
  const Count part_rows = ceil_div(binning.rows, parts);
  const Scratch<CompensatedSum> tables(stride * parts);
  ThreadPool(entries_of(binning)).run(parts, [&](Count part, int) {
    CompensatedSum* const table = &tables[stride * part];
    std::fill_n(table, stride, CompensatedSum(kNoRows));
    const Count end = std::min(binning.rows, (part + 1) * part_rows);
    weigh_part(binning, weights, part * part_rows, end, table, copies);
  });

  std::vector<double> totals(binning.bins);
  double magnitude = 0;
  for (Count bin = 0; bin < binning.bins; ++bin) {
    CompensatedSum total(kNoRows);
    for (Count part = 0; part < parts; ++part) {
      for (int copy = 0; copy < copies; ++copy) {
        const double share = tables[stride * part + bin * copies + copy].value();
        if (has_rows(share)) total.add(share);
      }
    }
    totals[bin] = total.value();
    magnitude += std::abs(totals[bin]) / binning.bins_per_row;
  }
  check_weights(weights, magnitude);
  return totals;
}

std::vector<double> as_sums(const std::vector<Count>& counts) {
  std::vector<double> totals(counts.size());
  std::ranges::transform(counts, totals.begin(),
                         [](Count count) { return count ? count : kNoRows; });
  return totals;
}

std::vector<double> sum_bins(const Binning& binning, const std::optional<Column>& weights) {
  return weights ? weigh_bins(binning, *weights) : as_sums(count_bins(binning));
}

Count parts_for(Count entries, Count bins) {
  return std::clamp<Count>(entries / std::max(kSpanEntries, 16 * bins), 1, kMostParts);
}

}  // namespace metricore
