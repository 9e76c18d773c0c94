#include "metricore/kernels/common/widening.hpp"

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;
using std::uint64_t;

double with_bits(uint64_t bits) { return __builtin_bit_cast(double, bits); }

// Below AVX-512 nothing converts 64-bit integers, so they are laid into the mantissas of these.
constexpr uint64_t kBitsOf2To52 = 0x4330000000000000, kBitsOf2To84 = 0x4530000000000000;

// The compiler vectorises the plain loops for each level.

void widen_floats(const float* __restrict values, Count count, double* __restrict out) {
  for (Count row = 0; row < count; ++row) out[row] = values[row];
}

bool widen_integers(const uint64_t* __restrict bits, bool is_signed, Count count,
                    double* __restrict rounded, double* __restrict remainders) {
  const uint64_t small_bias = is_signed ? uint64_t{1} << 51 : 0;
  const double small_offset = with_bits(kBitsOf2To52 | small_bias);
  Vector<uint64_t> seen{};
  for_each_row_vector(count, [&](auto read) {
    const Vector<uint64_t> biased = read(bits) + small_bias;
    seen |= biased;
    store(rounded + read.row, as<double>(kBitsOf2To52 | biased) - small_offset);
    __builtin_prefetch(bits + count + read.row);
  });
  if (!any(seen >> 52 != 0)) return true;

  const uint64_t bias = is_signed ? uint64_t{1} << 63 : 0;
  const double offset = with_bits(kBitsOf2To84 | bias >> 32);
  for (Count row = 0; row < count; ++row) {
    const double upper = with_bits(kBitsOf2To84 | (bits[row] + bias) >> 32) - offset;
    const double lower = with_bits(kBitsOf2To52 | (bits[row] & 0xffffffff)) - 0x1p52;
    rounded[row] = upper + lower;
    remainders[row] = lower - (rounded[row] - upper);
  }
  return false;
}

}  // namespace

const WideningKernels WideningKernels::METRICORE_LEVEL = {widen_floats, widen_integers};

}  // namespace metricore
