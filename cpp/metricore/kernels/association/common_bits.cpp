// No CPU level here counts the bits of a vector in one instruction. So full adders first fold four
// vectors into one of carries, and only that is counted (Harley and Seal's method).

#include "metricore/kernels/association/common_bits.hpp"

#include "metricore/simd/bit_counts.hpp"

namespace metricore {
namespace {

using namespace simd;
using Words = Vector<std::uint64_t>;

constexpr int kWords = kLanes<std::uint64_t>;
static_assert(CommonBitKernels::kWordStep % (4 * kWords) == 0);

/// Adds two bits to each bit of `sum`, and returns the carries.
Words add_bits(Words& sum, Words a, Words b) {
  const Words carries = (a & b) | (sum & (a | b));
  sum ^= a ^ b;
  return carries;
}

Count count_common(const std::uint64_t* const* bitsets, Count count, Count words) {
  Words ones{}, twos{}, fours{}, counted{};
  for (Count word = 0; word < words; word += 4 * kWords) {
    Words common[4];
    for (int at = 0; at < 4; ++at) common[at] = load(bitsets[0] + word + at * kWords);
    for (Count set = 1; set < count; ++set) {
      for (int at = 0; at < 4; ++at) common[at] &= load(bitsets[set] + word + at * kWords);
    }
    if constexpr (kIsNeon) {  // Counting takes fewer steps there than adding with carries.
      for (const Words bits : common) counted += count_in_quarters(bits);
      continue;
    }
    const Words first = add_bits(ones, common[0], common[1]);
    const Words second = add_bits(ones, common[2], common[3]);
    fours += count_in_quarters(add_bits(twos, first, second));
  }
  Words total = counted + 4 * fours + 2 * count_in_quarters(twos) + count_in_quarters(ones);
  total += total >> 32;
  return sum_lanes((total + (total >> 16)) & 0xffff);
}

/// Swaps the off-diagonal quarters of every square of `2 * half` bits, and then of smaller ones.
template <int half>
void swap_quarters(std::uint64_t* square) {
  constexpr std::uint64_t kLowHalves = ~std::uint64_t{0} / ((std::uint64_t{1} << half) + 1);
  for (int corner = 0; corner < 64; corner += 2 * half) {
    for (int row = corner; row < corner + half; ++row) {
      const std::uint64_t change = (square[row] >> half ^ square[row + half]) & kLowHalves;
      square[row] ^= change << half;
      square[row + half] ^= change;
    }
  }
  if constexpr (half > 1) swap_quarters<half / 2>(square);
}

}  // namespace

const CommonBitKernels CommonBitKernels::METRICORE_LEVEL = {count_common, swap_quarters<32>};

}  // namespace metricore
