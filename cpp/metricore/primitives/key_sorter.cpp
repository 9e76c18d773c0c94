#include "metricore/primitives/key_sorter.hpp"

#include <limits>

#include "metricore/kernels/ordering/key_ranks.hpp"

namespace metricore {
namespace {

constexpr Count kInsertionLimit = 24;
constexpr Count kSlotBlock = 1024;

template <class Key>
void insertion_sort(Key* keys, Slot* rows, Count count) {
  for (Count next = 1; next < count; ++next) {
    const Key key = keys[next];
    const Slot row = rows[next];
    Count slot = next;
    for (; slot > 0 && keys[slot - 1] > key; --slot) {
      keys[slot] = keys[slot - 1];
      rows[slot] = rows[slot - 1];
    }
    keys[slot] = key;
    rows[slot] = row;
  }
}

}  // namespace

template <class Key>
auto KeySorter<Key>::sort(const Key* keys, Count count) -> Sorted {
  Key* const binned_keys = binned_keys_.at_least(count + 2 * kPadding) + kPadding;
  Slot* const binned_rows = binned_rows_.at_least(count + kPadding);
  std::fill_n(binned_keys - kWindow, kWindow, std::numeric_limits<Key>::min());
  std::fill_n(binned_keys + count, kPadding, std::numeric_limits<Key>::max());
  layout_.count(keys, count);
  // Scattered reads overlap better than scattered writes do, so only the rows are scattered.
  layout_.scatter([=](Count row, Slot slot) { binned_rows[slot] = static_cast<Slot>(row); });
#pragma GCC unroll 4
  for (Count slot = 0; slot < count; ++slot) binned_keys[slot] = keys[binned_rows[slot]];
  if (layout_.has_bin_per_value()) return {binned_keys, binned_rows};

  layout_.for_each_crowded(kWindow, [&](Slot start, Slot size) {
    sort_crowded_bin(binned_keys + start, binned_rows + start, size);
  });
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  Key* const sorted_keys = sorted_keys_.at_least(count + kPadding);
  Slot* const sorted_rows = sorted_rows_.at_least(count + kPadding);
  std::fill_n(sorted_keys + count, kPadding, std::numeric_limits<Key>::max());
  std::int32_t slots[kSlotBlock + kPadding];
  for (Count begin = 0; begin < count; begin += kSlotBlock) {
    const Count size = std::min(kSlotBlock, count - begin);
    ranks.sorted_slots(binned_keys + begin, size, slots);
#pragma GCC unroll 4
    for (Count row = 0; row < size; ++row) {
      const Count slot = begin + slots[row];
      sorted_keys[slot] = binned_keys[begin + row];
      sorted_rows[slot] = binned_rows[begin + row];
    }
  }
  return {sorted_keys, sorted_rows};
}

template <class Key>
void KeySorter<Key>::sort_crowded_bin(Key* keys, Slot* rows, Count count) {
  if (count <= kInsertionLimit) return insertion_sort(keys, rows, count);
  if (std::is_sorted(keys, keys + count)) return;  // Most often one tie.
  if (!inner_) inner_ = std::make_unique<KeySorter>();
  const Sorted sorted = inner_->sort(keys, count);
  std::copy_n(sorted.keys, count, keys);
  const Slot* const old_rows = sorted_rows_.at_least(count);
  std::copy_n(rows, count, sorted_rows_.data());
  for (Count slot = 0; slot < count; ++slot) rows[slot] = old_rows[sorted.rows[slot]];
}

template class KeySorter<std::int32_t>;
template class KeySorter<std::int64_t>;

}  // namespace metricore
