// These loops change the width of their lanes, which the compiler's vectoriser does better than
// its vector extensions. They have no branches, so that it can.

#include "metricore/kernels/codes.hpp"

#include "metricore/kernels/simd.hpp"

namespace metricore {
namespace {

template <class Label>
bool offsets(const Label* __restrict labels, Count count, LabelWindow window,
             Code* __restrict out) {
  using Word =
      std::conditional_t<std::is_same_v<Label, std::int64_t>, std::uint64_t, std::uint32_t>;
  const Word low = window.low, last = window.high - window.low;
  Word signs = 0;  // Its top bit is set by an offset below zero or past the last.
  for (Count row = 0; row < count; ++row) {
    const auto whole = static_cast<std::make_signed_t<Word>>(labels[row]);
    const Word offset = static_cast<Word>(whole) - low;
    signs |= offset | (last - offset);
    if constexpr (std::is_floating_point_v<Label>) {
      signs |= -static_cast<Word>(static_cast<Label>(whole) != labels[row]);
    }
    out[row] = static_cast<Code>(offset);
  }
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

}  // namespace

const CodeKernels CodeKernels::METRICORE_LEVEL = {
    offsets<std::uint8_t>, offsets<std::int32_t>, offsets<std::int64_t>,
    offsets<float>,        offsets<double>,       find_extremes,
    translate_codes,       rows_to_cells,         count_few_bins};

}  // namespace metricore
