#include "metricore/association/baskets.hpp"

#include <algorithm>

namespace metricore::association {
namespace {

/// A copy of our own: these values become addresses, so they must not change once checked.
template <class T>
const T* copy_of(const Column& column, Count begin, Count count, Scratch<T>& buffer) {
  T* const copy = buffer.at_least(count);
  if (count == 0) return copy;
  const T* values = column.read(begin, count, copy);
  if (values != copy) std::copy_n(values, count, copy);
  return copy;
}

[[noreturn]] void refuse_broken(const ItemLists& lists) {
  refuse(lists.items.name(), " is a sparse matrix whose indices are broken. Build it again.");
}

}  // namespace

void ListReader::read(const ItemLists& lists, Count begin, Count count) {
  starts_ = copy_of(lists.starts, begin, count + 1, start_buffer_);
  if (starts_[0] < 0 || starts_[count] > lists.items.size() ||
      !std::is_sorted(starts_, starts_ + count + 1)) {
    refuse_broken(lists);
  }
  item_total_ = starts_[count] - starts_[0];
  items_ = copy_of(lists.items, starts_[0], item_total_, item_buffer_);
  std::uint32_t is_outside = 0;
  for (const std::uint32_t item : all_items()) {
    is_outside |= item >= static_cast<std::uint32_t>(lists.item_count);
  }
  if (is_outside) refuse_broken(lists);
}

}  // namespace metricore::association
