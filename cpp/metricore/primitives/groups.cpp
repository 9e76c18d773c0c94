#include "metricore/primitives/groups.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/group_scatter.hpp"
#include "metricore/primitives/label_codes.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// Rows whose id differs from the one before.
struct Runs {
  std::vector<Count> starts;
  std::vector<LabelKey> keys;

  void add(const Column& ids, Count row) {
    starts.push_back(row);
    read_keys(ids, row, 1, &keys.emplace_back());
  }
};

template <class Id>
void find_changes(const Column& ids, Count begin, Count end, Runs& runs) {
  constexpr Count kStride = 16;
  Id buffer[kBlockRows + 1];
  if (begin == 0) runs.add(ids, begin++);
  for (; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    const Id* const before = ids.read(begin - 1, count + 1, buffer);
    for (Count first = 0; first < count; first += kStride) {
      const Count size = std::min(kStride, count - first);
      read_next_block(before + first);
      read_next_block(before + first + kStride / 2);
      if (std::equal(before + first, before + first + size, before + first + 1)) continue;
      std::uint32_t changes = 0;
      for (Count row = 0; row < size; ++row) {
        changes |= std::uint32_t{before[first + row] != before[first + row + 1]} << row;
      }
      for (; changes != 0; changes &= changes - 1)
        runs.add(ids, begin + first + std::countr_zero(changes));
    }
  }
}

/// Checks a few blocks only, so that shuffled input skips the full pass. The first is not enough:
/// ids that are numbered as they appear start out in order.
bool look_shuffled(const Column& ids) {
  LabelKey keys[kBlockRows];
  const Count count = std::min(kBlockRows, ids.size());
  const auto is_shuffled_at = [&](Count begin) {
    read_keys(ids, begin, count, keys);
    return !std::is_sorted(keys, keys + count) &&
           std::unique(keys, keys + count) - keys > count / 2;
  };
  return is_shuffled_at(0) || (ids.size() > count && is_shuffled_at(ids.size() - count));
}

}  // namespace

Groups::Groups(const Column& ids) {
  require_rows(ids);
  if (look_shuffled(ids) || !find_runs(ids)) gather(ids);
}

Groups Groups::of_sizes(const Column& sizes, Count rows) {
  require_rows(sizes);
  find_bad_rows(sizes, [=](double size) {
    return !(size >= 1 && size <= rows && size == std::trunc(size));
  }).fail_if_any(sizes.name(), "impossible", message("Pass whole numbers from 1 to ", rows, "."));
  Groups groups;
  groups.starts_.resize(sizes.size() + 1);
  const std::span ends(read_copy(sizes, 0, sizes.size(), &groups.starts_[1]), sizes.size());
  for (Count total = 0; Count& end : ends) {
    if (end < 1 || end > rows) fail_on_changed_input();
    end = total += end;
  }
  if (groups.rows() != rows) {
    fail(sizes.name(), " adds up to ", groups.rows(), ", but there are ", rows,
         " rows. Pass the number of rows in each group.");
  }
  groups.cut_into_batches();
  return groups;
}

Groups Groups::of_matrix(const Matrix& matrix) {
  require_cells(matrix);
  Groups groups;
  groups.starts_.resize(matrix.rows() + 1);
  for (Count row = 0; row <= matrix.rows(); ++row) groups.starts_[row] = row * matrix.columns();
  groups.cut_into_batches();
  return groups;
}

Count Groups::largest() const {
  Count largest = 0;
  for (Count group = 0; group < size(); ++group) {
    largest = std::max(largest, starts_[group + 1] - starts_[group]);
  }
  return largest;
}

/// False if some id comes in two runs.
bool Groups::find_runs(const Column& ids) {
  std::vector<Runs> spans(ceil_div(ids.size(), kGroupSpanRows));
  ThreadPool(ids.size()).run_spans(ids.size(), kGroupSpanRows, [&](Count begin, Count end, int) {
    Runs runs;  // A local copy: the shared entry lies on one cache line with another thread's.
    with_carrier_type(ids.type(), [&]<class Id>(Id) { find_changes<Id>(ids, begin, end, runs); });
    spans[begin / kGroupSpanRows] = std::move(runs);
  });
  std::vector<LabelKey> keys;
  for (const Runs& runs : spans) keys.insert(keys.end(), runs.keys.begin(), runs.keys.end());
  if (!std::ranges::is_sorted(keys)) {
    LabelIndex seen;
    for (const LabelKey key : keys) {
      if (seen.find(key) >= 0) return false;
      seen.insert(key);
    }
  }
  ids_.reserve(keys.size());
  for (const LabelKey key : keys) ids_.push_back(label_of(key, ids.type()));
  for (const Runs& runs : spans)
    starts_.insert(starts_.end(), runs.starts.begin(), runs.starts.end());
  starts_.push_back(ids.size());
  cut_into_batches();
  return true;
}

void Groups::cut_into_batches() {
  first_groups_ = {0};
  for (Count group = 1; group <= size(); ++group) {
    if (group == size() || starts_[group] - starts_[first_groups_.back()] >= kAdjacentBatchRows) {
      first_groups_.push_back(group);
    }
  }
}

}  // namespace metricore
