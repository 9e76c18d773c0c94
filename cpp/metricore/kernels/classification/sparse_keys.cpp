#include "metricore/kernels/classification/sparse_keys.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kKeyLanes = kLanes<SparseKey>;

template <class Index>
SparseFault write_sparse_keys(SparseRun<Index> run, Count labels, int label_bits,
                              SparseKey* __restrict keys) {
  // A row writes whole vectors, and the next one overwrites what was too much.
  Count at = run.first;
  for (SparseKey row = 0; row < run.rows; ++row) {
    const Count next = run.row_starts[row + 1];
    if (next < at || next > run.end) return SparseFault::bad_index;
    do {
      store(keys + (at - run.first), splat(row << label_bits));
    } while ((at += kKeyLanes) < next);
    at = next;
  }
  if (at != run.end) return SparseFault::bad_index;

  // The compiler vectorises these loops for each level.
  const Count size = run.end - run.first;
  const Index* const columns = run.labels + run.first;
  const SparseKey mask = (1 << label_bits) - 1;
  Index stray_bits = 0;
  for (Count one = 0; one < size; ++one) {
    stray_bits |= columns[one] & ~Index{mask};
    keys[one] |= static_cast<SparseKey>(columns[one]) & mask;
  }
  for (Count spare = 0; spare < kSparseKeyPadding; ++spare) keys[size + spare] = kNoSparseKey;
  SparseKey highest = 0, falls = 0;
  for (Count one = 0; one < size; ++one) {
    highest = max(highest, keys[one] & mask);
    falls |= keys[one + 1] <= keys[one];
  }
  if (stray_bits != 0 || highest >= labels) return SparseFault::bad_index;
  return falls ? SparseFault::not_rising : SparseFault::none;
}

/// Compares a vector of each list, all with all, and goes on in the one that ends lower.
Count intersect_keys(const SparseKey* first, const SparseKey* second, SparseKey* common) {
  SparseKey* end = common;
  while (*first != kNoSparseKey && *second != kNoSparseKey) {
    const Vector<SparseKey> keys = load(first);
    Vector<std::uint32_t> nearest = splat(UINT32_MAX);
#pragma GCC unroll 16
    for (int lane = 0; lane < kKeyLanes; ++lane) {
      nearest = min(nearest, as<std::uint32_t>(keys ^ second[lane]));
    }
    end = store_chosen(end, keys, bits_in_all(nearest == 0, keys != kNoSparseKey));
    const SparseKey first_last = first[kKeyLanes - 1], second_last = second[kKeyLanes - 1];
    first += as_scalar<Count>(first_last <= second_last) * kKeyLanes;
    second += as_scalar<Count>(second_last <= first_last) * kKeyLanes;
  }
  return end - common;
}

}  // namespace

const SparseKeyKernels SparseKeyKernels::METRICORE_LEVEL = {
    write_sparse_keys<std::int32_t>, write_sparse_keys<std::int64_t>, intersect_keys};

}  // namespace metricore
