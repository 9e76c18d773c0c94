#include "metricore/metrics/association/baskets.hpp"

#include <algorithm>

#include "metricore/columns/private_copy.hpp"

namespace metricore::association {
namespace {

[[noreturn]] void fail_on_broken_indices(const ItemLists& lists) {
  fail(lists.items.name(), " is a sparse matrix whose indices are broken. Build it again.");
}

}  // namespace

void ListReader::read(const ItemLists& lists, Count begin, Count count) {
  starts_ = read_copy(lists.starts, begin, count + 1, start_buffer_.at_least(count + 1));
  if (starts_[0] < 0 || starts_[count] > lists.items.size() ||
      !std::is_sorted(starts_, starts_ + count + 1)) {
    fail_on_broken_indices(lists);
  }
  item_total_ = starts_[count] - starts_[0];
  items_ = read_copy(lists.items, starts_[0], item_total_, item_buffer_.at_least(item_total_));
  std::uint32_t is_outside = 0;
  for (const std::uint32_t item : all_items()) {
    is_outside |= item >= static_cast<std::uint32_t>(lists.item_count);
  }
  if (is_outside) fail_on_broken_indices(lists);
}

}  // namespace metricore::association
