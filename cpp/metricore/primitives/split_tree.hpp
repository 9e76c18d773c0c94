#pragma once

#include <functional>
#include <span>
#include <vector>

#include "metricore/kernels/ordering/key_splits.hpp"
#include "metricore/primitives/key_interval.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

/// Cuts keys into consecutive ranges by halving them again and again, at the medians of a sample.
/// A level takes one vector pass, so a few levels cost less than one scattered write per key. Any
/// spread of keys is halved evenly, and a large tie ends up alone, near the root.
template <class Key>
class SplitTree {
 public:
  /// Whether a range needs no further cut, from the sorted part of the sample that lies in it.
  using IsSmallEnough = std::function<bool(std::span<const Key> sample)>;

  /// The sample is padded and not empty.
  SplitTree(std::span<const Key> sample, const IsSmallEnough& is_small);

  Count ranges() const { return std::ssize(intervals_); }
  KeyInterval<Key> interval(Count range) const { return intervals_[range]; }

  /// Calls `visit(range, keys, count)` for each range in turn, with its keys padded and in the
  /// order that they came. Overwrites `keys` and `spare`, which are padded and equally long.
  template <class Visit>
  void scatter(Key* keys, Count count, Key* spare, Visit&& visit) const {
    scatter_from(nodes_.data(), kernels<KeySplitKernels>(), keys, count, spare, visit);
  }

 private:
  /// A cut is followed by the nodes of its lower half.
  struct Node {
    Key pivot;
    std::int32_t to_upper_half;  // Zero in a leaf.
    std::int32_t range;
  };

  void grow(std::span<const Key> sample, KeyInterval<Key> interval, const IsSmallEnough& is_small);

  template <class Visit>
  static void scatter_from(const Node* node, const KeySplitKernelsFor<Key>& table, Key* keys,
                           Count count, Key* spare, Visit& visit) {
    for (; node->to_upper_half != 0; node += node->to_upper_half) {
      const Count lower = table.split(keys, count, node->pivot, spare);
      count -= lower;
      scatter_from(node + 1, table, keys, lower, spare + count, visit);
      std::swap(keys, spare);
    }
    visit(Count{node->range}, keys, count);
  }

  std::vector<Node> nodes_;
  std::vector<KeyInterval<Key>> intervals_;
};

}  // namespace metricore
