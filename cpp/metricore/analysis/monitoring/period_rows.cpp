#include "metricore/analysis/monitoring/period_rows.hpp"

#include <algorithm>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

void CodedSlots::read(Count begin, Count count, std::uint16_t* __restrict slots) const {
  std::uint32_t buffer[kBlockRows];
  const std::uint32_t* const block = codes.read(begin, count, buffer);
  const std::uint16_t* const table = slot_of_code.data();
  const auto last = static_cast<std::uint32_t>(slot_of_code.size() - 1);
  const std::uint16_t missing = table[last];
  for (Count row = 0; row < count; ++row) slots[row] = table[std::min(last, +block[row])];
  mark_absent(present, begin, count, missing, slots);
}

void mark_absent(const std::optional<Column>& present, Count begin, Count count,
                 std::uint16_t missing, std::uint16_t* __restrict slots) {
  if (!present) return;
  std::uint8_t flag_buffer[kBlockRows];
  const std::uint8_t* const flags = present->read(begin, count, flag_buffer);
  for (Count row = 0; row < count; ++row)
    slots[row] = std::max<std::uint16_t>(slots[row], flags[row] ? 0 : missing);
}

PeriodRows::PeriodRows(const CodedSlots& periods)
    : periods_(periods.missing_slot()),
      period_of_row_(periods.codes.size()),
      places_(size()),
      spans_(ceil_div(size(), kSpanRows)) {
  require_same_rows(periods.codes, periods.present);
  ThreadPool(size()).run_spans(size(), kSpanRows, [&](Count begin, Count end, int) {
    for (Count row = begin; row < end; row += kBlockRows) {
      periods.read(row, std::min(kBlockRows, end - row), &period_of_row_[row]);
    }
    place_rows(begin, end);
  });
}

/// A counting sort.
void PeriodRows::place_rows(Count begin, Count end) {
  const std::span<const std::uint16_t> periods(&period_of_row_[begin], end - begin);
  std::vector<std::uint16_t> next_place(periods_ + 1);
  for (const std::uint16_t period : periods) ++next_place[period];

  Span& span = spans_[begin / kSpanRows];
  std::uint16_t place = 0;
  for (Count period = 0; period <= periods_; ++period) {
    const std::uint16_t rows = std::exchange(next_place[period], place);
    if (rows > 0 && period < periods_) {
      span.runs.push_back({static_cast<std::uint16_t>(period), place, rows});
    }
    place += rows;
  }
  span.is_in_order = std::ranges::is_sorted(periods);
  if (span.is_in_order) return;
  for (Count row = begin; row < end; ++row) places_[row] = next_place[period_of_row_[row]]++;
}

std::vector<Count> PeriodRows::sizes() const {
  std::vector<Count> sizes(periods_);
  for (const Span& span : spans_) {
    for (const Run& run : span.runs) sizes[run.period] += run.rows;
  }
  return sizes;
}

void PeriodRows::require_same_rows(const Column& values,
                                   const std::optional<Column>& present) const {
  if (values.size() != size() || (present && present->size() != size())) {
    fail(values.name(), " has ", values.size(), " rows, and the periods have ", size(),
         ". Pass columns of one length.");
  }
}

}  // namespace metricore
