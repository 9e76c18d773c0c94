#pragma once

// In how many baskets sets of items occur.

#include <vector>

#include "metricore/metrics/association/baskets.hpp"

namespace metricore::association {

/// A count for each itemset. None may be empty.
std::vector<Count> count_itemsets(const ItemLists& baskets, const ItemLists& itemsets);

/// The same for a matrix of 0 and 1, with a row for each basket and a column for each item.
std::vector<Count> count_itemsets(const Matrix& baskets, const ItemLists& itemsets);

std::vector<Count> count_items(const ItemLists& baskets);

struct ItemPair {
  Count first;
  Count second;  // The greater.
  Count baskets;
};

/// The pairs of chosen items that reach the `least` count of one of the two, in no set order.
/// An item is chosen if its `least` is above zero. Only pairs that occur cost time or memory.
std::vector<ItemPair> count_pairs(const ItemLists& baskets, std::span<const Count> least);

}  // namespace metricore::association
