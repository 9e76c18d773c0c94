#include "metricore/kernels/ordering/key_splits.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
Count split(Key* keys, Count count, Key pivot, Key* rest) {
  constexpr int lanes = kLanes<Key>;
  const Vector<Key> pivots = splat(pivot);
  Key* end = keys;
  const auto step = [&](Count row, std::uint64_t real_lanes) {
    const Vector<Key> values = load(keys + row);
    const std::uint64_t is_below = greater_bits(pivots, values) & real_lanes;
    rest = store_chosen(rest, values, ~is_below);
    end = store_chosen(end, values, is_below);
  };
  Count row = 0;
#pragma GCC unroll 2
  for (; row + lanes <= count; row += lanes) step(row, ~std::uint64_t{0});
  step(row, (std::uint64_t{1} << (count - row)) - 1);
  return end - keys;
}

constexpr KeySplitKernels kTable = {{split<std::int32_t>}, {split<std::int64_t>}};

}  // namespace

const KeySplitKernels KeySplitKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
