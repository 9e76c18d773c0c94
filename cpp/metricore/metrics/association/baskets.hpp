#pragma once

#include <cstdint>
#include <span>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::association {

/// Items are numbered from 0.
using Item = std::int32_t;

/// Lists of items, end to end: list i runs from `starts[i]` to `starts[i + 1]`. An item may be
/// repeated, and then counts once.
struct ItemLists {
  Column starts;
  Column items;
  Count item_count;  // Every item is below this.

  Count size() const { return starts.size() - 1; }
};

/// Some consecutive lists, checked. Each read replaces the last.
class ListReader {
 public:
  /// Throws on starts and items that are out of range.
  void read(const ItemLists& lists, Count begin, Count count);

  /// Counted from the first list that was read.
  std::span<const Item> operator[](Count list) const {
    return {items_ + (starts_[list] - starts_[0]), items_ + (starts_[list + 1] - starts_[0])};
  }

  std::span<const Item> all_items() const { return {items_, items_ + item_total_}; }

 private:
  Scratch<Count> start_buffer_;
  Scratch<Item> item_buffer_;
  const Count* starts_ = nullptr;
  const Item* items_ = nullptr;
  Count item_total_ = 0;
};

}  // namespace metricore::association
