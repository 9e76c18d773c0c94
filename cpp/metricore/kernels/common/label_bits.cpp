#include "metricore/kernels/common/label_bits.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/mask_bits.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Label>
bool match(const Label* labels, Count count, Label positive, Label negative, std::uint64_t* bits) {
  constexpr int lanes = kLanes<Label>;
  auto all_known = Vector<Label>{} == Vector<Label>{};
  Count row = 0;
  for (; row + 64 <= count; row += 64) {
    MaskBits<Label> positives;
#pragma GCC unroll 32
    for (int bit = 0; bit < 64; bit += lanes) {
      if (bit * sizeof(Label) % 64 == 0) read_next_block(labels + row + bit);
      const Vector<Label> values = load(labels + row + bit);
      const auto is_positive = values == positive;
      all_known &= is_positive | (values == negative);
      positives.set(bit, is_positive);
    }
    bits[row / 64] = positives.word();
  }
  bool known = !any(~all_known);
  if (row < count) {
    std::uint64_t word = 0;
    for (int bit = 0; row + bit < count; ++bit) {
      const Label value = labels[row + bit];
      known &= (value == positive) | (value == negative);
      word |= std::uint64_t{value == positive} << bit;
    }
    bits[row / 64] = word;
  }
  return known;
}

}  // namespace

const LabelBitKernels LabelBitKernels::METRICORE_LEVEL = {
    match<std::int8_t>, match<std::int32_t>, match<std::int64_t>, match<float>, match<double>};

}  // namespace metricore
