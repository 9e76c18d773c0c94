#include "metricore/primitives/split_tree.hpp"

#include "metricore/primitives/key_sorter.hpp"

namespace metricore {

template <class Key>
SplitTree<Key>::SplitTree(std::span<const Key> sample, const IsSmallEnough& is_small) {
  KeySorter<Key> sorter;
  grow({sorter.sort(sample.data(), std::ssize(sample)).keys, sample.size()},
       KeyInterval<Key>::all(), is_small);
}

template <class Key>
void SplitTree<Key>::grow(std::span<const Key> sample, KeyInterval<Key> interval,
                          const IsSmallEnough& is_small) {
  if (sample.empty() || interval.is_one_key() || is_small(sample)) {
    nodes_.push_back({0, 0, static_cast<std::int32_t>(ranges())});
    return intervals_.push_back(interval);
  }
  // The cut goes on that side of the median's tie which leaves the halves closer in size.
  const Key median = sample[sample.size() / 2];
  const auto [tie_begin, tie_end] = std::equal_range(sample.begin(), sample.end(), median);
  const bool more_lie_above = sample.end() - tie_end > tie_begin - sample.begin();
  const bool cuts_above = more_lie_above || median == interval.lowest;
  const Key pivot = cuts_above ? median + 1 : median;
  const auto border = cuts_above ? tie_end : tie_begin;

  const std::size_t cut = nodes_.size();
  nodes_.push_back({pivot, 0, 0});
  grow({sample.begin(), border}, {interval.lowest, static_cast<Key>(pivot - 1)}, is_small);
  nodes_[cut].to_upper_half = static_cast<std::int32_t>(nodes_.size() - cut);
  grow({border, sample.end()}, {pivot, interval.highest}, is_small);
}

template class SplitTree<std::int32_t>;
template class SplitTree<std::int64_t>;

}  // namespace metricore
