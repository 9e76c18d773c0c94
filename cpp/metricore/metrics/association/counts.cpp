#include "metricore/metrics/association/counts.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "metricore/metrics/association/tile.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::association {
namespace {

/// `fill(tile, begin, count)` reads some baskets. `slots_of(itemset)` gives the slots to count in
/// it.
std::vector<Count> count_in_tiles(Count baskets, Count itemsets, const auto& fill,
                                  const auto& slots_of) {
  const ThreadPool pool(baskets, Tile::kBaskets);
  std::vector<Tile> tiles(pool.size());
  std::vector<std::atomic<Count>> counts(itemsets);
  pool.run_spans(baskets, Tile::kBaskets, [&](Count begin, Count end, int worker) {
    Tile& tile = tiles[worker];
    fill(tile, begin, end - begin);
    for (Count itemset = 0; itemset < itemsets; ++itemset) {
      const Count found = tile.count_holding(slots_of(itemset));
      if (found > 0) counts[itemset].fetch_add(found, std::memory_order_relaxed);
    }
  });
  return {counts.begin(), counts.end()};
}

/// Calls `visit(item)` for the distinct items of each basket, and `end_basket()` after them.
void for_each_item(const ItemLists& baskets, const auto& visit, const auto& end_basket) {
  std::vector<Count> last_basket(baskets.item_count, -1);
  ListReader reader;
  for (Count begin = 0; begin < baskets.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, baskets.size() - begin);
    reader.read(baskets, begin, count);
    for (Count basket = begin; basket < begin + count; ++basket) {
      for (const Item item : reader[basket - begin]) {
        if (std::exchange(last_basket[item], basket) != basket) visit(item);
      }
      end_basket();
    }
    poll_interrupt();
  }
}

/// The chosen items of every basket in increasing order, and where each item stands among those.
struct Occurrences {
  static constexpr Item kEndOfBasket = -1;

  Occurrences(const ItemLists& baskets, std::span<const Count> least)
      : starts(baskets.item_count + 1) {
    Count basket_start = 0;
    const auto keep = [&](Item item) {
      if (least[item] == 0) return;
      items.push_back(item);
      ++starts[item + 1];
    };
    for_each_item(baskets, keep, [&] {
      std::sort(items.begin() + basket_start, items.end());
      items.push_back(kEndOfBasket);
      basket_start = std::ssize(items);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    positions.resize(starts.back());
    std::vector<Count> next = starts;
    for (Count at = 0; at < std::ssize(items); ++at) {
      if (items[at] != kEndOfBasket) positions[next[items[at]]++] = at;
    }
  }

  std::vector<Item> items;
  std::vector<Count> starts;  // Of each item's positions.
  std::vector<Count> positions;
};

}  // namespace

std::vector<Count> count_itemsets(const ItemLists& baskets, const ItemLists& itemsets) {
  ListReader wanted;
  wanted.read(itemsets, 0, itemsets.size());
  // The items that nobody asks for share slot 0, which spares the tiles a branch.
  std::vector<Item> slot_of(baskets.item_count), slots;
  Item slot_count = 1;
  for (const Item item : wanted.all_items()) {
    if (slot_of[item] == 0) slot_of[item] = slot_count++;
    slots.push_back(slot_of[item]);
  }
  const auto fill = [&](Tile& tile, Count begin, Count count) {
    tile.fill(baskets, begin, count, slot_of, slot_count);
  };
  return count_in_tiles(baskets.size(), itemsets.size(), fill, [&](Count itemset) {
    const std::span<const Item> items = wanted[itemset];
    return std::span(slots).subspan(items.data() - wanted.all_items().data(), items.size());
  });
}

std::vector<Count> count_itemsets(const Matrix& baskets, const ItemLists& itemsets) {
  if (itemsets.item_count > baskets.columns()) fail_on_changed_input();
  ListReader wanted;
  wanted.read(itemsets, 0, itemsets.size());
  const auto fill = [&](Tile& tile, Count begin, Count count) { tile.fill(baskets, begin, count); };
  return count_in_tiles(baskets.rows(), itemsets.size(), fill,
                        [&](Count itemset) { return wanted[itemset]; });
}

std::vector<Count> count_items(const ItemLists& baskets) {
  std::vector<Count> counts(baskets.item_count);
  for_each_item(baskets, [&](Item item) { ++counts[item]; }, [] {});
  return counts;
}

std::vector<ItemPair> count_pairs(const ItemLists& baskets, std::span<const Count> least) {
  struct alignas(64) Worker {
    std::vector<Count> counts;
    std::vector<Item> partners;
    std::vector<ItemPair> found;
  };
  const Occurrences occurrences(baskets, least);
  const ThreadPool pool(std::ssize(occurrences.positions));
  std::vector<Worker> workers(pool.size());
  pool.run(baskets.item_count, [&](Count first, int worker) {
    auto& [counts, partners, found] = workers[worker];
    counts.resize(baskets.item_count);
    for (Count at = occurrences.starts[first]; at < occurrences.starts[first + 1]; ++at) {
      const Item* later = &occurrences.items[occurrences.positions[at] + 1];
      for (; *later != Occurrences::kEndOfBasket; ++later) {
        if (counts[*later]++ == 0) partners.push_back(*later);
      }
    }
    for (const Item second : partners) {
      const Count count = std::exchange(counts[second], 0);
      if (count >= std::min(least[first], least[second])) found.push_back({first, second, count});
    }
    partners.clear();
  });
  std::vector<ItemPair> pairs;
  for (const Worker& worker : workers) {
    pairs.insert(pairs.end(), worker.found.begin(), worker.found.end());
  }
  return pairs;
}

}  // namespace metricore::association
