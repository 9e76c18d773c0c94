#include "metricore/metrics/thresholds/block_scatter.hpp"

#include <bit>

#include "metricore/primitives/bin_layout.hpp"

namespace metricore {
namespace {

// Below this share of all rows, picking out the large ties costs more than scattering them.
constexpr double kLeastTiedShare = 0.3;

/// The block after next. Reading a block prefetches the next one, but then has to wait for it.
UpcomingRows upcoming_rows(const Column& column, Count block_begin) {
  const Count row = block_begin + 2 * kBlockRows;
  if (row >= column.size() || column.type() == ElementType::bit) return {};
  const Chunk& chunk = column.chunk_of(row);
  return {chunk.data + (row - chunk.first_row) * chunk.stride, chunk.stride};
}

bool are_of_one_range(const Slot* buckets, Count count) {
  if (buckets[0] / 2 != buckets[count - 1] / 2) return false;
  const auto extent =
      bin_kernels<std::int32_t>().extent(reinterpret_cast<const std::int32_t*>(buckets), count);
  return extent.lowest / 2 == extent.highest / 2;
}

}  // namespace

template <class Key>
void BlockScatter<Key>::scatter(Count begin, Count end) {
  const bool counts_ties = !rows_.weights && map_.tied_share() >= kLeastTiedShare;
  for (; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    block_.read(rows_, begin, count);
    counts_ties ? scatter_past_ties(count) : scatter_block(begin, count);
  }
}

template <class Key>
void BlockScatter<Key>::scatter_block(Count begin, Count count) {
  map_.assign(block_.keys, block_.is_positive.data(), count, buckets_);
  // As in sorted input, where each row would wait for the one before it to find its place.
  if (are_of_one_range(buckets_, count)) return append_to_one_range(buckets_[0] / 2, count);
  for (Count first = 0; block_.weights && first < count; first += 64) {
    for (std::uint64_t bits = ~block_.is_kept[first / 64]; bits != 0; bits &= bits - 1) {
      buckets_[first + std::countr_zero(bits)] = static_cast<Slot>(buckets_for(map_) - 1);
    }
  }
  pages_.append(writer_, {block_.keys, block_.weights, count}, buckets_,
                {upcoming_rows(rows_.labels.column, begin), upcoming_rows(rows_.scores, begin),
                 rows_.weights ? upcoming_rows(*rows_.weights, begin) : UpcomingRows{}});
}

template <class Key>
void BlockScatter<Key>::append_to_one_range(Count range, Count count) {
  for (const Side side : kSides) {
    const Count size = block_.choose(side, count, chosen_keys_, chosen_weights_);
    pages_.append_run(writer_, {chosen_keys_, chosen_weights_, size}, 2 * range + side);
  }
}

/// The rows of a large tie are all alike, so it is enough to count them.
template <class Key>
void BlockScatter<Key>::scatter_past_ties(Count count) {
  const KeyRangeKernelsFor<Key>& table = kernels<KeyRangeKernels>();
  block_.is_kept.fill(~std::uint64_t{0});
  for (const Count range : map_.large_ties()) {
    const TiedKeys tied = table.strike_out(map_.interval(range).lowest, block_.keys,
                                           block_.is_positive.data(), count, block_.is_kept.data());
    pages_.count_only(writer_, 2 * range + kNegative, tied.all - tied.with_bit);
    pages_.count_only(writer_, 2 * range + kPositive, tied.with_bit);
  }
  for (const Side side : kSides) {
    const Count size = block_.choose(side, count, chosen_keys_, nullptr);
    Bits is_positive;
    is_positive.fill(side == kPositive ? ~std::uint64_t{0} : 0);
    map_.assign(chosen_keys_, is_positive.data(), size, buckets_);
    pages_.append(writer_, {chosen_keys_, nullptr, size}, buckets_);
  }
}

template class BlockScatter<std::int32_t>;
template class BlockScatter<std::int64_t>;

}  // namespace metricore
