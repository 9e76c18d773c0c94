#pragma once

// Baskets are counted a tile at a time. A tile is inverted, so that it says for each item which of
// its baskets hold it: as a bitset or, for a rare item, as a sorted list. It stays in cache while
// every itemset is counted in it, and no index of all the baskets is ever built.

#include <span>
#include <vector>

#include "metricore/metrics/association/baskets.hpp"

namespace metricore::association {

class Tile {
 public:
  static constexpr Count kBaskets = 16'384;

  /// Keeps item i under the number `slot_of[i]`, which is below `slots`.
  void fill(const ItemLists& baskets, Count begin, Count count, std::span<const Item> slot_of,
            Count slots);

  /// Keeps each column under its own number. Throws on values other than 0 and 1.
  void fill(const Matrix& baskets, Count begin, Count count);

  /// The baskets that hold all of these, which are at least one.
  Count count_holding(std::span<const Item> slots);

 private:
  using Basket = std::uint16_t;

  /// The baskets that hold one item.
  struct Holders {
    std::uint64_t* bits = nullptr;  // Null for a rare item.
    Basket* list = nullptr;
    Count size = 0;  // Of the list.
  };

  /// Makes room for empty bitsets of `baskets` bits, `stride_` words apart.
  std::uint64_t* clear_bitsets(Count bitsets, Count baskets);

  bool fill_by_column(const Matrix& baskets, Count begin, Count count);
  bool fill_by_row(const Matrix& baskets, Count begin, Count count);
  Count count_among(const Holders& rarest, std::span<const Item> slots) const;

  std::vector<Holders> holders_;
  Count words_ = 0;
  Count stride_ = 0;
  Scratch<std::uint64_t> bits_;
  Scratch<Basket> lists_;

  ListReader reader_;
  std::vector<const std::uint64_t*> bitsets_;
};

}  // namespace metricore::association
