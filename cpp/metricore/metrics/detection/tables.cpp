#include "metricore/metrics/detection/tables.hpp"

#include <numeric>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/key_sorter.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::detection {
namespace {

constexpr Count kMostSortedRows = Count{1} << 30;

Scratch<Count> own_order(Count rows) {
  Scratch<Count> order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

class ScoreSorter {
 public:
  void sort(std::span<Count> rows, std::span<const double> scores) {
    const Count count = std::ssize(rows);
    if (count < 2) return;
    std::int64_t* const keys = keys_.at_least(count + kPadding);
    for (Count begin = 0; begin < count; begin += kBlockRows) {
      const Count size = std::min(kBlockRows, count - begin);
      double block[kBlockRows];
      for (Count at = 0; at < size; ++at) block[at] = scores[rows[begin + at]];
      read_keys(Column("score", std::span<const double>(block, size)), 0, size, keys + begin);
    }
    const Slot* const sources = sorter_.sort(keys, count).rows;
    unsorted_.assign(rows.begin(), rows.end());
    for (Count at = 0; at < count; ++at) rows[at] = unsorted_[sources[at]];
  }

 private:
  KeySorter<std::int64_t> sorter_;
  Scratch<std::int64_t> keys_;
  std::vector<Count> unsorted_;
};

}  // namespace

RowsByCode::RowsByCode(std::span<const Code> codes, Count code_count, std::span<const Count> order)
    : starts_(code_count + 1), rows_(std::ssize(order)) {
  for (const Code code : codes) {
    if (code < 0 || code >= code_count) fail_on_changed_input();
    ++starts_[code + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Count> next = starts_;
  for (const Count row : order) rows_[next[codes[row]]++] = row;
}

RowsByCode::RowsByCode(std::span<const Code> codes, Count code_count)
    : RowsByCode(codes, code_count, own_order(std::ssize(codes))) {}

void sort_by_score(RowsByCode& rows, std::span<const double> scores) {
  if (std::ssize(scores) > kMostSortedRows) {
    fail("detections has ", scores.size(), " entries. Pass 2^30 or fewer.");
  }
  const ThreadPool pool(std::ssize(scores));
  std::vector<ScoreSorter> sorters(pool.size());
  pool.run(rows.codes(),
           [&](Count code, int worker) { sorters[worker].sort(rows.of(code), scores); });
}

}  // namespace metricore::detection
