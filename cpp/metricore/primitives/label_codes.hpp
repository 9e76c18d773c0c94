#pragma once

// A column of labels, read a block at a time as codes 0, 1, 2, ... No full-size copy is made.

#include <optional>
#include <span>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/primitives/label_keys.hpp"
#include "metricore/primitives/label_window.hpp"

namespace metricore {

/// Thrown by a read that meets a label outside a guessed window.
struct OutsideWindow {};

class LabelCodes {
 public:
  /// Finds the distinct labels in one pass, and numbers them in increasing order. Throws on NaN and
  /// infinity. Fractions are labels like any other: the caller decides whether they are an error.
  explicit LabelCodes(const Column& column);

  /// Numbers every value in a guessed window, present or not. It reads nothing yet.
  LabelCodes(const Column& column, LabelWindow guess)
      : column_(column), classes_(width_of(guess)), window_(guess), is_guess_(true) {}

  const Column& column() const { return column_; }
  Count size() const { return column_.size(); }

  /// Every code is below this.
  Code classes() const { return classes_; }

  /// The label that a code stood for before any renumbering.
  Number label(Code code) const;

  /// The same rows, with code `c` read as `new_codes[c]`, which must be in [0, classes).
  LabelCodes renumbered(std::span<const Code> new_codes, Code classes) const;

  /// Writes the codes of up to kBlockRows rows to `codes`, and returns that pointer.
  Code* read(Count begin, Count count, Code* codes) const;

  /// Whether the codes are 0 and 1, and are quick to read as bits.
  bool has_bits() const {
    return !index_ && code_at_.empty() && classes_ == 2 && suits_bits(window_);
  }
  void read(Count begin, Count count, std::uint64_t* bits) const;

 private:
  [[noreturn]] void leave_window() const;
  void number_offsets(const std::vector<std::uint8_t>& is_present);

  Column column_;
  Code classes_ = 0;

  // A label's position is its offset in the window or, without one, its number in the index.
  LabelWindow window_ = {0, 0};
  bool is_guess_ = false;
  std::optional<LabelIndex> index_;

  // Both are empty as long as positions are codes.
  std::vector<Code> code_at_;
  std::vector<Code> position_of_;
};

}  // namespace metricore
