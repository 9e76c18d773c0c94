#include "metricore/primitives/filtered_ranges.hpp"

#include <cmath>

namespace metricore {
namespace {

constexpr Count kMostKeysPerFilter = 32'768;
constexpr Count kFewestSampledPerFilter = 32;
// Beyond this, one more cut costs less than the queries that would hit a filter's taken bins.
constexpr double kMostCrowding = 2.5;

/// How many times closer together a key finds its neighbours than if all were spread evenly.
template <class Key>
double crowding(std::span<const Key> sorted) {
  constexpr int kSlices = 8;
  const auto border = [&](int slice) { return sorted[(sorted.size() - 1) * slice / kSlices]; };
  const auto length = [&](int from, int to) {
    return 1 + static_cast<double>(KeyInterval<Key>{border(from), border(to)}.width());
  };
  if (border(0) == border(kSlices)) return INFINITY;
  double sum = 0;
  for (int slice = 0; slice < kSlices; ++slice) sum += 1 / length(slice, slice + 1);
  return sum * length(0, kSlices) / (kSlices * kSlices);
}

/// Ranges in which the keys lie evenly enough for the equal bins of a filter.
template <class Key>
SplitTree<Key> even_ranges(const Key* keys, Count count) {
  const Count step = std::max<Count>(1, std::min(count / 512, kMostKeysPerFilter / 64));
  std::vector<Key> sample(count / step + kPadding);
  for (Count index = 0; index < count / step; ++index) sample[index] = keys[index * step];
  return {std::span(sample).first(count / step), [=](auto part) {
            if (std::ssize(part) * step > kMostKeysPerFilter) return false;
            return std::ssize(part) < kFewestSampledPerFilter || crowding(part) <= kMostCrowding;
          }};
}

}  // namespace

template <class Key>
FilteredRanges<Key>::FilteredRanges(Key* keys, Count count, Ties ties, const ThreadPool& pool)
    : tree_(even_ranges(keys, count)), filters_(tree_.ranges()), before_(1, 0) {
  const Scratch<Key> spare(count + kPadding), scattered(count + kPadding);
  std::vector<Count> starts(1, 0);
  tree_.scatter(keys, count, spare.data(), [&](Count range, const Key* part, Count size) {
    std::copy_n(part, size, &scattered[starts[range]]);
    starts.push_back(starts[range] + size);
  });
  std::copy_n(scattered.data(), count, keys);
  pool.run(ranges(), [&](Count range, int) {
    const Count size = starts[range + 1] - starts[range];
    if (size == 0 || tree_.interval(range).is_one_key()) return;
    filters_[range].emplace(keys + starts[range], size, ties);
  });
  for (Count range = 0; range < ranges(); ++range) {
    Count size = starts[range + 1] - starts[range];
    if (ties == Ties::merge) size = filters_[range] ? filters_[range]->size() : size > 0;
    before_.push_back(before_.back() + size);
  }
}

template <class Key>
WideCount FilteredRanges<Key>::twice_ranks(Key* queries, Count count, Key* spare) const {
  WideCount total = 0;
  tree_.scatter(queries, count, spare, [&](Count range, const Key* part, Count asked) {
    total += WideCount(2 * before_[range]) * asked;
    total += filters_[range] ? filters_[range]->twice_ranks(part, asked) : size(range) * asked;
  });
  return total;
}

template <class Key>
void FilteredRanges<Key>::count_ranks(Key* queries, Count count, Key* spare, Slot* counts) const {
  tree_.scatter(queries, count, spare, [&](Count range, const Key* part, Count asked) {
    Slot* const own = counts + 2 * before_[range];
    if (filters_[range]) return filters_[range]->count_ranks(part, asked, own);
    own[size(range)] += static_cast<Slot>(asked);
  });
}

template class FilteredRanges<std::int32_t>;
template class FilteredRanges<std::int64_t>;

}  // namespace metricore
