#pragma once

#include <optional>

#include "metricore/primitives/range_map.hpp"
#include "metricore/primitives/split_tree.hpp"

namespace metricore {

/// A table of two bytes for each of so many keys stays in the second-level cache.
inline constexpr Count kMostTalliedKeys = Count{1} << 18;

/// Whether `rows` rows are enough to pay for such a table, and few enough for a byte to count them.
template <class Key>
bool is_dense(KeyInterval<Key> interval, Count rows) {
  if (sizeof(Key) != 4 || interval.width() >= kMostTalliedKeys) return false;
  const auto keys = static_cast<Count>(interval.width()) + 1;
  return keys <= 16 * rows && rows <= 128 * keys;
}

/// Cuts rows into ranges of keys, in the way that suits their size. Bare keys go down a SplitTree.
/// Its levels cost more the wider the rows are, so where there are weights, or many ranges of
/// 64-bit keys, a RangeMap scatters the rows one by one instead.
template <class Key>
class RangePartitioner {
 public:
  using Rows = typename RangeMap<Key>::Rows;

  /// What is to be cut.
  struct Task {
    Count rows;
    Count rows_per_range;
    bool is_weighted;
    KeyInterval<Key> interval;

    bool suits_tree() const { return !is_weighted && (sizeof(Key) == 4 || wanted_ranges() <= 32); }
    Count wanted_ranges() const;
    Count sample_size() const;
  };

  /// A worker's memory.
  struct Room {
    Scratch<Slot> tickets;
    Scratch<Key> spare;
  };

  RangePartitioner(const Task& task, std::vector<Key> sample);

  Count ranges() const { return tree_ ? tree_->ranges() : map_->ranges(); }

  /// All keys of the range lie in this.
  KeyInterval<Key> interval(Count range) const { return tree_ ? tree_->interval(range) : whole_; }

  /// As `RangeMap::scatter`, but it may overwrite the keys of `rows`.
  void scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders, Room& room) const;

 private:
  KeyInterval<Key> whole_;
  std::optional<SplitTree<Key>> tree_;
  std::optional<RangeMap<Key>> map_;
};

}  // namespace metricore
