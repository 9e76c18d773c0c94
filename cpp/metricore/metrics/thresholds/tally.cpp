#include "metricore/metrics/thresholds/tally.hpp"

#include <bit>

#include "metricore/kernels/thresholds/tallies.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// Adds one to a byte of each key's entry. False if one wraps around.
template <class Key>
bool count_keys(std::span<const Key> keys, Key lowest, std::uint8_t* bytes) {
#pragma GCC unroll 8
  for (const Key key : keys) {
    if (++bytes[2 * (Count{key} - lowest)] == 0) [[unlikely]]
      return false;
  }
  return true;
}

}  // namespace

template <class Key>
Count TallyTable<Key>::fill(const ScoreRanges<Key>& score_ranges, const Range& range) {
  static_assert(std::endian::native == std::endian::little && kNegative == 0);
  if (!range.is_dense) return 0;
  const Count size = ceil_div(range.interval.width() + 1, kTallyStep) * kTallyStep;
  std::uint16_t* const table = table_.at_least(kMostTalliedKeys);
  if (size > cleared_) std::fill(table + std::exchange(cleared_, size), table + size, 0);

  bool fits = true;
  for (const Side side : kSides) {
    std::uint8_t* const bytes = reinterpret_cast<std::uint8_t*>(table) + side;
    score_ranges.for_each_page(range, side, [&](const auto& page) {
      fits = fits && count_keys({page.keys, page.keys + page.size}, range.interval.lowest, bytes);
    });
  }
  if (!fits) cleared_ = 0;
  return fits ? size : 0;
}

template <class Key>
std::optional<PairCount> TallyTable<Key>::count_pairs(const ScoreRanges<Key>& score_ranges,
                                                      const Range& range) {
  const Count size = fill(score_ranges, range);
  if (size == 0) return std::nullopt;
  const auto twice_pairs = kernels<TallyKernels>().twice_pairs;
  PairCount total;
  for (Count begin = 0; begin < size; begin += kTallyBlock) {
    const TalliedPairs block = twice_pairs(&table_[begin], std::min(kTallyBlock, size - begin));
    total.append({block.positives, block.negatives, WideCount(block.twice_u)});
  }
  return total;
}

template <class Key>
std::optional<SortedRows<Key>> TallyTable<Key>::list(const ScoreRanges<Key>& score_ranges,
                                                     const Range& range) {
  if constexpr (sizeof(Key) == 4) {
    if (const Count size = fill(score_ranges, range)) {
      const Count room = std::min(size, range.size()) + kPadding;
      const Count count =
          kernels<TallyKernels>().pack(table_.data(), size, range.interval.lowest,
                                       keys_.at_least(room), tallies_.at_least(room));
      return SortedRows<Key>{.keys = keys_.data(), .tallies = tallies_.data(), .size = count};
    }
  }
  return std::nullopt;
}

template class TallyTable<std::int32_t>;
template class TallyTable<std::int64_t>;

}  // namespace metricore
