// Finds the groups where their rows are not adjacent.

#include <array>
#include <bit>
#include <utility>

#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/group_scatter.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore {
namespace {

constexpr Count kScatteredBatchRows = 16'384;

/// Whether the first ids are whole numbers that a table with an entry for each would cover.
bool look_dense(const Column& ids) {
  Code offsets[kBlockRows];
  const Count count = std::min(kBlockRows, ids.size());
  return read_offsets(ids, 0, count, kWidestWindow, offsets) &&
         width_of(kernels<CodeKernels>().extremes(offsets, count)) <= widest_table(ids.size());
}

}  // namespace

/// A stable counting sort in two steps: into partitions of whole groups, and then within each
/// partition.
void Groups::gather(const Column& ids) {
  const Count count = ids.size();
  if (count > UINT32_MAX) {
    fail(ids.name(), " is out of order, and has over ", UINT32_MAX, " rows. Sort the rows by it.");
  }
  partition_of_row_ = Scratch<std::uint8_t>(count);
  places_ = Scratch<std::uint32_t>(count);
  const auto partitions = static_cast<std::uint64_t>(
      std::min(ceil_div(count, kScatteredBatchRows), kMostGroupPartitions));
  const int partition_bits = std::bit_width(partitions - 1);
  // Both leave each row's group, numbered within its batch, in `places_`. It then becomes the row's
  // place.
  const std::vector<Count> batch_starts =
      look_dense(ids) ? scatter_codes(ids, partition_bits) : scatter_hashes(ids, partition_bits);

  starts_.assign(ids_.size() + 1, count);
  ThreadPool(count).run(batches(), [&](Count batch, int) {
    const Count first = first_groups_[batch], start = batch_starts[batch];
    const std::span places(&places_[start], batch_starts[batch + 1] - start);
    std::vector<std::uint32_t> next(first_groups_[batch + 1] - first);
    for (const std::uint32_t group : places) ++next[group];
    for (Count group = 0, place = 0; group < std::ssize(next); ++group) {
      if (next[group] == 0) fail_on_changed_input();
      starts_[first + group] = start + place;
      place += std::exchange(next[group], place);
    }
    for (std::uint32_t& place : places) place = next[place]++;
  });
}

/// The high bits of a group's code are its partition.
std::vector<Count> Groups::scatter_codes(const Column& ids, int partition_bits) {
  const LabelCodes codes(ids);
  const Code groups = codes.classes();
  const int shift = std::bit_width(static_cast<std::uint32_t>(groups - 1) >> partition_bits);
  ids_.reserve(groups);
  for (Code code = 0; code < groups; ++code) ids_.push_back(codes.label(code));
  for (Count group = 0; group < groups; group += Count{1} << shift) first_groups_.push_back(group);
  first_groups_.push_back(groups);

  const Scratch<Code> low_bits(ids.size());
  const Code mask = static_cast<Code>((Count{1} << shift) - 1);
  std::vector<Count> batch_starts =
      choose_partitions([&](Count begin, Count count, std::uint8_t* partitions) {
        Code* const block = codes.read(begin, count, &low_bits[begin]);
        std::transform(block, block + count, partitions, [=](Code code) { return code >> shift; });
        std::transform(block, block + count, block, [=](Code code) { return code & mask; });
      });
  if (batch_starts.size() != first_groups_.size()) fail_on_changed_input();
  scatter([&](Count begin, Count, auto*) { return &low_bits[begin]; }, places_.data());
  return batch_starts;
}

/// Each partition's ids are numbered apart, in a table that fits in cache.
std::vector<Count> Groups::scatter_hashes(const Column& ids, int partition_bits) {
  std::vector<Count> batch_starts =
      choose_partitions([&](Count begin, Count count, std::uint8_t* partitions) {
        LabelKey keys[kBlockRows];
        read_keys(ids, begin, count, keys);
        std::transform(keys, keys + count, partitions, [=](LabelKey key) {
          return (key ^ key >> 29) * 0xbf58476d1ce4e5b9 >> 56 >> (8 - partition_bits);
        });
      });
  const Scratch<LabelKey> scattered(ids.size());
  const auto read = [&](Count begin, Count count, LabelKey* keys) {
    read_keys(ids, begin, count, keys);
    return keys;
  };
  scatter(read, scattered.data());

  std::vector<std::vector<LabelKey>> distinct(batch_starts.size() - 1);
  ThreadPool(ids.size()).run(distinct.size(), [&](Count batch, int) {
    LabelIndex index;
    for (Count row = batch_starts[batch]; row < batch_starts[batch + 1]; ++row) {
      index.insert(scattered[row]);
      places_[row] = index.find(scattered[row]);
    }
    distinct[batch] = index.keys();
  });
  first_groups_ = {0};
  for (const std::vector<LabelKey>& keys : distinct) {
    for (const LabelKey key : keys) ids_.push_back(label_of(key, ids.type()));
    first_groups_.push_back(std::ssize(ids_));
  }
  return batch_starts;
}

template <class Choose>
std::vector<Count> Groups::choose_partitions(const Choose& choose) {
  const Count count = partition_of_row_.size();
  scatter_starts_.resize(ceil_div(count, kGroupSpanRows) * kMostGroupPartitions);
  ThreadPool(count).run_spans(count, kGroupSpanRows, [&](Count first, Count end, int) {
    std::array<Count, kMostGroupPartitions> sizes = {};
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const std::span partitions(&partition_of_row_[begin], std::min(kBlockRows, end - begin));
      choose(begin, std::ssize(partitions), partitions.data());
      for (const std::uint8_t partition : partitions) ++sizes[partition];
    }
    std::ranges::copy(sizes, &scatter_starts_[first / kGroupSpanRows * kMostGroupPartitions]);
  });
  std::vector<Count> batch_starts = {0};
  for (Count partition = 0, start = 0; partition < kMostGroupPartitions; ++partition) {
    for (Count at = partition; at < std::ssize(scatter_starts_); at += kMostGroupPartitions) {
      start += std::exchange(scatter_starts_[at], start);
    }
    if (start > batch_starts.back()) batch_starts.push_back(start);
  }
  return batch_starts;
}

}  // namespace metricore
