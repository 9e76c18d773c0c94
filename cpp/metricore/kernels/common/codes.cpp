// Most of these loops change the width of their lanes, which the compiler's vectoriser does better
// than its vector extensions. They have no branches, so that it can.

#include "metricore/kernels/common/codes.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

template <class Label>
bool offsets(const Label* __restrict labels, Count count, LabelWindow window,
             Code* __restrict out) {
  using Word =
      std::conditional_t<std::is_same_v<Label, std::int64_t>, std::uint64_t, std::uint32_t>;
  const Word low = window.low, last = window.high - window.low;
  // The result's top bit is set by an offset below zero or past the last.
  const auto convert = [&](Count row) {
    Label label = labels[row];
    // Out of range, x86 converts to a number that no window holds. NEON may keep the low bits.
    if constexpr (simd::kIsNeon && std::is_floating_point_v<Label>) {
      label = __builtin_fabs(label) < 0x1p31 ? label : Label{0.5};
    }
    const auto whole = static_cast<std::make_signed_t<Word>>(label);
    const Word offset = static_cast<Word>(whole) - low;
    out[row] = static_cast<Code>(offset);
    const bool is_whole = std::is_integral_v<Label> || static_cast<Label>(whole) == label;
    return offset | (last - offset) | -static_cast<Word>(!is_whole);
  };
  constexpr Count kRun = 128;
  Word signs = 0;
  Count row = 0;
  for (; row + kRun <= count; row += kRun) {
    for (Count byte = 0; byte < kRun * Count{sizeof(Label)}; byte += 64) {
      read_ahead(labels + row, kBlockRows * sizeof(Label) + byte);
    }
    for (Count step = 0; step < kRun; ++step) signs |= convert(row + step);
  }
  for (; row < count; ++row) signs |= convert(row);
  return static_cast<std::make_signed_t<Word>>(signs) >= 0;
}

LabelWindow find_extremes(const Code* codes, Count count) {
  Code low = codes[0], high = codes[0];
  for (Count row = 0; row < count; ++row) {
    low = simd::min(low, codes[row]);
    high = simd::max(high, codes[row]);
  }
  return {low, high};
}

void translate_codes(Code* __restrict codes, Count count, const Code* __restrict table) {
  for (Count row = 0; row < count; ++row) codes[row] = table[codes[row]];
}

void rows_to_cells(Code* __restrict rows, const Code* __restrict columns, Count count, Code width) {
  for (Count row = 0; row < count; ++row) rows[row] = rows[row] * width + columns[row];
}

void count_few_bins(const Code* codes, Count count, Code bins, std::uint32_t* totals) {
  auto rest = static_cast<std::uint32_t>(count);
  for (Code bin = 1; bin < bins; ++bin) {
    std::uint32_t matches = 0;
    for (Count row = 0; row < count; ++row) matches += codes[row] == bin;
    totals[bin] += matches;
    rest -= matches;
  }
  totals[0] += rest;
}

void weigh_four_bins(const Code* codes, const double* weights, Count count, double* sums) {
  using namespace simd;
  sum_rows<4>(count, sums, [=](auto rows) {
    read_next_block(weights + rows.row);
    const Doubles code = convert<double>(rows(codes)), weight = rows(weights);
    Terms<4> terms;
    for (int bin = 0; bin < 4; ++bin)
      terms.of[bin] = code == static_cast<double>(bin) ? weight : Doubles{};
    return terms;
  });
}

void count_two_by_two(const std::uint64_t* rows, const std::uint64_t* columns, Count count,
                      Count* cells) {
  Count in_rows = 0, in_columns = 0, in_both = 0;
  for (Count word = 0; word < ceil_div(count, 64); ++word) {
    in_rows += __builtin_popcountll(rows[word]);
    in_columns += __builtin_popcountll(columns[word]);
    in_both += __builtin_popcountll(rows[word] & columns[word]);
  }
  cells[0] += count - in_rows - in_columns + in_both;
  cells[1] += in_columns - in_both;
  cells[2] += in_rows - in_both;
  cells[3] += in_both;
}

}  // namespace

const CodeKernels CodeKernels::METRICORE_LEVEL = {
    offsets<std::uint8_t>, offsets<std::int32_t>, offsets<std::int64_t>, offsets<float>,
    offsets<double>,       find_extremes,         translate_codes,       rows_to_cells,
    count_few_bins,        weigh_four_bins,       count_two_by_two};

}  // namespace metricore
