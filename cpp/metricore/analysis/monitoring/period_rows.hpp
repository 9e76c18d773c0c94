#pragma once

// The rows of a table by period, worked out once for all of its variables.
//
// Rows are cut into spans that fit in cache. Within a span each row has a place, such that the
// places of a period are adjacent. So a variable is read once, in order, whatever the order of the
// periods, and vector code then meets runs of a single period.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// Integer codes, and the slot (a period or a bin) that each stands for.
struct CodedSlots {
  Column codes;
  std::optional<Column> present;  // Whether a row has a value; by default all do.

  /// The last entry is the highest. It is for missing rows, and for codes outside the table.
  std::vector<std::uint16_t> slot_of_code;

  Count missing_slot() const { return slot_of_code.back(); }

  /// Writes the slots of up to kBlockRows rows.
  void read(Count begin, Count count, std::uint16_t* slots) const;
};

/// Puts those of up to kBlockRows rows that are not `present` in the highest slot, `missing`.
void mark_absent(const std::optional<Column>& present, Count begin, Count count,
                 std::uint16_t missing, std::uint16_t* slots);

class PeriodRows {
 public:
  static constexpr Count kSpanRows = 32'768;

  struct Run {
    std::uint16_t period, first_place, rows;
  };

  /// Rows in the missing slot have no period, and are in no run.
  explicit PeriodRows(const CodedSlots& periods);

  Count size() const { return period_of_row_.size(); }
  Count periods() const { return periods_; }
  Count spans() const { return std::ssize(spans_); }

  /// `periods()` for a row that has none.
  const std::uint16_t* period_of_row() const { return period_of_row_.data(); }

  std::span<const Run> runs(Count span) const { return spans_[span].runs; }

  /// The place of each row of a span, or null if the rows are in their places already.
  const std::uint16_t* places(Count span) const {
    return spans_[span].is_in_order ? nullptr : places_.data() + span * kSpanRows;
  }

  /// The number of rows in each period.
  std::vector<Count> sizes() const;

  /// Throws on a column of another length.
  void require_same_rows(const Column& values, const std::optional<Column>& present) const;

 private:
  struct Span {
    std::vector<Run> runs;
    bool is_in_order = true;
  };

  void place_rows(Count begin, Count end);

  Count periods_;
  Scratch<std::uint16_t> period_of_row_, places_;
  std::vector<Span> spans_;
};

}  // namespace metricore
