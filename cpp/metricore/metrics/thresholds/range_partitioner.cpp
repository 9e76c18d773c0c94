#include "metricore/metrics/thresholds/range_partitioner.hpp"

namespace metricore {
namespace {

// Dense ranges may be large, but there have to be enough of them for all threads.
constexpr Count kFewestDenseRanges = 96;

}  // namespace

template <class Key>
Count RangePartitioner<Key>::Task::wanted_ranges() const {
  return std::clamp<Count>(rows / rows_per_range, 4, RangeMap<Key>::kMostWantedRanges);
}

template <class Key>
Count RangePartitioner<Key>::Task::sample_size() const {
  return std::max<Count>(256, wanted_ranges() * RangeMap<Key>::kSampledPerRange);
}

template <class Key>
RangePartitioner<Key>::RangePartitioner(const Task& task, std::vector<Key> sample)
    : whole_(task.interval) {
  if (!task.suits_tree()) {
    map_.emplace(sample, task.wanted_ranges());
    return;
  }
  const std::size_t sampled = sample.size();
  sample.resize(sampled + kPadding);
  // Halving leaves a range with between half of the limit and all of it.
  const Count most_rows = task.rows / task.wanted_ranges() * 3 / 2;
  tree_.emplace(std::span(sample).first(sampled), whole_, [&](auto part, auto interval) {
    const Count rows = std::ssize(part) * (task.rows / Count(sampled));
    if (is_dense(interval, rows))
      return rows <= std::max(most_rows, task.rows / kFewestDenseRanges);
    return rows <= most_rows;
  });
}

template <class Key>
void RangePartitioner<Key>::scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders,
                                    Room& room) const {
  if (map_) return map_->scatter(rows, count, out, first, borders, room.tickets);
  borders[0] = first;
  tree_->scatter(rows.keys, count, room.spare.at_least(count + kPadding),
                 [=](Count range, const Key* keys, Count size) {
                   std::copy_n(keys, size, out.keys + borders[range]);
                   borders[range + 1] = borders[range] + static_cast<Slot>(size);
                 });
}

template class RangePartitioner<std::int32_t>;
template class RangePartitioner<std::int64_t>;

}  // namespace metricore
