#include "metricore/kernels/ordering/key_bins.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
KeyExtent<Key> extent(const Key* keys, Count count) {
  using Unsigned = std::make_unsigned_t<Key>;
  constexpr int lanes = kLanes<Key>;
  Vector<Key> lowest = splat(keys[0]), highest = lowest;
  Vector<Unsigned> gap = splat<Unsigned>(~Unsigned{0} >> 1);
  const auto include = [&](Vector<Key> values) {
    lowest = min(lowest, values);
    highest = max(highest, values);
    // The magnitude less one. For zero it wraps around, so that zero is never the smallest.
    gap = min(gap, values < 0 ? ~as<Unsigned>(values) : as<Unsigned>(values) - 1);
  };
  Count row = 0;
  for (; row + lanes <= count; row += lanes) include(load(keys + row));
  include(count >= lanes ? load(keys + count - lanes) : load_partial(keys, count, keys[0]));
  return {min_lane(lowest), max_lane(highest), static_cast<Key>(min_lane(gap))};
}

template <class Key>
void assign(const KeyBins<Key>& shared_bins, const Key* keys, Count count, Slot* bin_of_key) {
  const KeyBins<Key> bins = shared_bins;  // A local copy, so that the compiler knows that the
                                          // stores below leave it alone.
  for (Count row = 0; row < count; row += kLanes<Key>) {
    const auto found = bin_of<Vector<std::make_unsigned_t<Key>>>(bins, load(keys + row));
    store(bin_of_key + row, convert<Slot>(found));
  }
}

void sizes_to_starts(Slot* sizes, Count count, Slot first) {
  Vector<Slot> before = splat(first);
  for (Count bin = 0; bin < count; bin += kLanes<Slot>) {
    const Vector<Slot> own = load(sizes + bin);
    const Vector<Slot> sums = running_sums(own);
    store(sizes + bin, before + sums - own);
    before += splat_last(sums);
  }
}

Count find_crowded(const Slot* starts, Count bins, Slot limit, Slot* crowded) {
  Count found = 0;
  for (Count bin = 0; bin < bins; bin += kLanes<Slot>) {
    std::uint64_t lanes = to_bits(load(starts + bin + 1) - load(starts + bin) > limit);
    for (; lanes != 0 && bin + __builtin_ctzll(lanes) < bins; lanes &= lanes - 1) {
      crowded[found++] = bin + __builtin_ctzll(lanes);
    }
  }
  return found;
}

template <class Key>
constexpr KeyBinKernelsFor<Key> kFor = {extent<Key>, assign<Key>};

constexpr KeyBinKernels kTable = {kFor<std::int32_t>, kFor<std::int64_t>, sizes_to_starts,
                                  find_crowded};

}  // namespace

const KeyBinKernels KeyBinKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
