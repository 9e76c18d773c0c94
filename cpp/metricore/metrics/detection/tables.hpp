#pragma once

// The two sides of an evaluation, checked and with images and classes numbered from 0.

#include <cstdint>
#include <span>
#include <vector>

#include "metricore/kernels/detection/box_overlaps.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::detection {

using Code = std::int32_t;

struct LabelledBoxes {
  std::vector<Code> images, classes;
  std::vector<Box> boxes;

  Count size() const { return std::ssize(boxes); }
};

enum class TruthKind : std::uint8_t {
  plain,
  difficult,  // Need not be found, and a detection of it counts neither way.
  crowd,      // The same, for any number of detections inside it.
};

struct Truths : LabelledBoxes {
  std::vector<double> areas;  // Of the objects, which may be less than their boxes'.
  std::vector<TruthKind> kinds;
};

struct Detections : LabelledBoxes {
  std::vector<double> scores;
};

/// Row numbers, gathered by a code of each row. Within a code they keep their order.
class RowsByCode {
 public:
  /// Takes the rows as `order` lists them. Throws on a code that is not below `code_count`.
  RowsByCode(std::span<const Code> codes, Count code_count, std::span<const Count> order);

  /// Takes them in their own order.
  RowsByCode(std::span<const Code> codes, Count code_count);

  Count codes() const { return std::ssize(starts_) - 1; }
  std::span<const Count> all() const { return rows_; }
  std::span<const Count> of(Count code) const { return all().subspan(starts_[code], size(code)); }
  std::span<Count> of(Count code) {
    return std::span<Count>(rows_).subspan(starts_[code], size(code));
  }

 private:
  Count size(Count code) const { return starts_[code + 1] - starts_[code]; }

  std::vector<Count> starts_;
  Scratch<Count> rows_;
};

/// Orders the rows of each code by falling score. Rows of equal score keep their order.
void sort_by_score(RowsByCode& rows, std::span<const double> scores);

}  // namespace metricore::detection
