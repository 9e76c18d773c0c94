#pragma once

// Rows gathered by id: the documents of a query, the rows of a user or of a slice.
//
// Groups are worked on in batches that fit in cache. Where each group's rows are adjacent, a batch
// is a stretch of the input. Otherwise one pass scatters the rows to the batches, and a batch is
// put in order when it is read, so that memory is never accessed at random.
//
//   const Groups groups(ids);
//   const GroupedValues grouped(groups, column);
//   pool.run(groups.batches(), [&](Count batch, int worker) {
//     const double* values = grouped.read(batch, buffers[worker]);
//     groups.for_each_in(batch, [&](Count group, Count first, Count count) { ... });
//   });

#include <cstdint>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// The rows of a group keep their order. The order of the groups depends on the column of ids
/// alone, but need not be increasing.
class Groups {
 public:
  /// Throws on empty input, NaN and infinity. It keeps no view of `ids`.
  explicit Groups(const Column& ids);

  /// Consecutive groups, with the ids 0, 1, 2, ... Throws on sizes that do not add up to `rows`.
  static Groups of_sizes(const Column& sizes, Count rows);

  /// A group for each row of a matrix, whose cells count as the rows.
  static Groups of_matrix(const Matrix& matrix);

  Count size() const { return std::ssize(starts_) - 1; }
  Count rows() const { return starts_.back(); }
  Number id(Count group) const { return ids_.empty() ? Number(group) : ids_[group]; }
  Count largest() const;

  /// Where each group begins once the rows are in order, and then where the last one ends.
  const std::vector<Count>& starts() const { return starts_; }

  /// Whether the rows are in order already.
  bool are_adjacent() const { return places_.size() == 0; }

  Count batches() const { return std::ssize(first_groups_) - 1; }
  Count start_of_batch(Count batch) const { return starts_[first_groups_[batch]]; }
  Count rows_in(Count batch) const { return start_of_batch(batch + 1) - start_of_batch(batch); }

  /// Calls `visit(group, first, count)` for each group, with `first` counted within the batch.
  template <class Visit>
  void for_each_in(Count batch, const Visit& visit) const {
    const Count start = start_of_batch(batch);
    for (Count group = first_groups_[batch]; group < first_groups_[batch + 1]; ++group) {
      visit(group, starts_[group] - start, starts_[group + 1] - starts_[group]);
    }
  }

  /// The input's row numbers, group after group.
  Scratch<Count> row_numbers() const;

 private:
  friend class GroupedValues;

  Groups() = default;
  bool find_runs(const Column& ids);
  void gather(const Column& ids);
  std::vector<Count> scatter_codes(const Column& ids, int partition_bits);
  std::vector<Count> scatter_hashes(const Column& ids, int partition_bits);
  void cut_into_batches();

  /// `choose(begin, count, partitions)` writes the partition of each row of a block. A partition
  /// that gets rows becomes a batch. Returns where each batch begins, and then the number of rows.
  template <class Choose>
  std::vector<Count> choose_partitions(const Choose& choose);

  /// Writes what `read(begin, count, buffer)` gives for each block of rows, partition after
  /// partition.
  template <class T, class Read>
  void scatter(const Read& read, T* scattered) const;

  std::vector<Count> starts_;
  std::vector<Number> ids_;
  std::vector<Count> first_groups_;  // Of each batch, and then the number of groups.

  // Where rows are not adjacent.
  Scratch<std::uint8_t> partition_of_row_;
  std::vector<Count>
      scatter_starts_;  // For each span of the input, where its rows go in each partition.
  Scratch<std::uint32_t> places_;  // For each scattered row, its place within its batch.
};

/// One value per row, to be read a batch at a time. `groups` and `values` must outlive it.
class GroupedValues {
 public:
  GroupedValues(const Groups& groups, const Matrix& values);

  /// The batch's values as T, group after group: a pointer into the input, or into `buffer`.
  /// T is float, double, Count, or an unsigned integer of 8, 32 or 64 bits.
  template <class T>
  const T* read(Count batch, Scratch<T>& buffer) const;

  /// Prefetches the part of the next batch that corresponds to this group's rows in this batch.
  void read_ahead_of(Count batch, Count first, Count count) const;

  /// Writes all values, group after group. T may also be a narrower unsigned type.
  template <class T>
  void copy_to(T* out) const;

  const Groups& groups() const { return groups_; }

  /// As they were given.
  const Matrix& input() const { return input_; }

 private:
  template <class T>
  const T* read(Count batch, T* buffer) const;

  const Groups& groups_;
  Matrix input_;
  ScratchBytes memory_;
  Column scattered_;
};

}  // namespace metricore
