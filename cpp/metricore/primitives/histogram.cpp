#include "metricore/primitives/histogram.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/team.hpp"

namespace metricore {
namespace {

constexpr Count kSpanRows = 32 * kBlockRows;
constexpr Count kRowsPerRound = Count{1} << 30;  // So that 32-bit counters cannot overflow.
constexpr Count kMostParts = 64;
constexpr Code kFewBins = 9;

// No sum comes back to -0.0 unless a term is -0.0, and adding 0.0 to the terms rules that out.
constexpr double kNoRows = -0.0;

// An addition to memory waits for the last one to the same place, and most rows of skewed data
// fall in one bin. So consecutive rows take turns among several copies of a small table.
constexpr int kCopies = 4;

int copies_of(const Binning& binning, std::size_t bin_bytes) {
  const bool stays_in_cache = binning.bins * bin_bytes * kCopies <= 32'768;
  return stays_in_cache && binning.rows >= 8 * kBlockRows ? kCopies : 1;
}

/// Calls `add(entry, row)` for each row, with the entry of its bin in one of the copies.
template <class Entry, class Add>
void scatter(const Code* bins, Count count, Entry* table, int copies, const Add& add) {
  const auto take_turns = [&]<int turns>() {
    Count row = 0;
    for (; row + kCopies <= count; row += kCopies) {
      for (int step = 0; step < kCopies; ++step) {
        add(table[Count{bins[row + step]} * turns + step % turns], row + step);
      }
    }
    for (; row < count; ++row) add(table[Count{bins[row]} * turns], row);
  };
  copies == 1 ? take_turns.template operator()<1>() : take_turns.template operator()<kCopies>();
}

void count_round(const Binning& binning, Count first_row, Count rows, Count* totals) {
  const bool few = binning.bins <= kFewBins;
  const int copies = few ? 1 : copies_of(binning, sizeof(std::uint32_t));
  const Count stride = ceil_div(Count{binning.bins} * copies, 32) * 32;  // Whole cache lines.
  const Team team(rows, std::max<Count>(kSpanRows, binning.bins / 2));
  const Scratch<std::uint32_t> tables(stride * team.size());
  std::fill(tables.begin(), tables.end(), 0);

  team.run_spans(rows, kSpanRows, [&](Count first, Count end, int worker) {
    std::uint32_t* const table = &tables[stride * worker];
    alignas(64) Code bins[kMostBinsPerRow * kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      binning.read(first_row + begin, count, bins);
      const Count entries = count * binning.bins_per_row;
      if (few) {
        kernels<CodeKernels>().count_few(bins, entries, binning.bins, table);
      } else {
        scatter(bins, entries, table, copies, [](std::uint32_t& entry, Count) { ++entry; });
      }
    }
  });
  for (int worker = 0; worker < team.size(); ++worker) {
    for (int copy = 0; copy < copies; ++copy) {
      const std::uint32_t* const table = &tables[stride * worker + copy];
      for (Count bin = 0; bin < binning.bins; ++bin) totals[bin] += table[bin * copies];
    }
  }
}

void weigh_part(const Binning& binning, const Column& weights, Count first, Count end,
                CompensatedSum* table, int copies) {
  alignas(64) Code bins[kMostBinsPerRow * kBlockRows];
  alignas(64) double buffer[kBlockRows];
  for (Count begin = first; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    binning.read(begin, count, bins);
    const double* const weight = weights.read(begin, count, buffer);
    for (int turn = 0; turn < binning.bins_per_row; ++turn) {
      scatter(bins + turn * count, count, table, copies,
              [weight](CompensatedSum& sum, Count row) { sum.add(weight[row] + 0.0); });
    }
    if (begin % kSpanRows == 0 && begin > first) poll_interrupt();
  }
}

}  // namespace

std::vector<Count> count_bins(const Binning& binning) {
  std::vector<Count> totals(binning.bins);
  for (Count first = 0; first < binning.rows; first += kRowsPerRound) {
    count_round(binning, first, std::min(kRowsPerRound, binning.rows - first), totals.data());
  }
  return totals;
}

std::vector<double> weigh_bins(const Binning& binning, const Column& weights) {
  // Each part of the rows has a table of its own, and the parts do not depend on the threads.
  const int copies = copies_of(binning, sizeof(CompensatedSum));
  const Count stride = ceil_div(Count{binning.bins} * copies, 8) * 8;
  const Count parts =
      std::clamp<Count>(binning.rows / std::max(kSpanRows, 16 * stride), 1, kMostParts);
  const Count part_rows = ceil_div(ceil_div(binning.rows, parts), kBlockRows) * kBlockRows;
  const Scratch<CompensatedSum> tables(stride * parts);
  Team(binning.rows).run(parts, [&](Count part, int) {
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
  check_weight_totals(weights, magnitude);
  return totals;
}

void check_weight_totals(const Column& weights, double magnitude) {
  if (!std::isfinite(magnitude)) {
    require_finite(weights);
    refuse("The sum of ", weights.name(), " overflows float64. Scale the weights down.");
  }
  if (magnitude == 0 && find_bad_rows(weights, [](double w) { return w != 0; }).count == 0) {
    refuse_zero_weights(weights);
  }
}

}  // namespace metricore
