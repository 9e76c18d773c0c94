#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/detection/box_overlaps.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::detection {

enum class BoxLayout {
  xywh,    // Left, top, width, height.
  xyxy,    // Left, top, right, bottom.
  cxcywh,  // The centre's x and y, width, height.
};

/// How four numbers describe a box.
struct BoxFormat {
  BoxLayout layout = BoxLayout::xywh;
  bool inclusive_pixels = false;  // VOC's: the right and bottom edges name the box's last pixels.
};

/// Which input an error is about.
struct EntryPlace {
  std::string_view table;
  Count index;
};

/// Throws on a negative size, and coordinates that are not finite or whose products would not be.
Box checked_box(const std::array<double, 4>& numbers, BoxFormat format, EntryPlace entry);

double checked_score(double score, EntryPlace entry);

void require_row_per_box(const Column& column, Count boxes, std::string_view table);

/// Checks each box, as `checked_box` does.
std::vector<Box> read_boxes(std::span<const Column, 4> columns, BoxFormat format,
                            std::string_view table);

/// Boxes laid out for the overlap kernels.
class PackedBoxes {
 public:
  /// Makes room for `size` boxes, all of which must then be set.
  void resize(Count size);
  void set(Count index, const Box& box, bool is_crowd);
  BoxFields fields(Count begin, Count end) const;

 private:
  Scratch<double> values_;
  Count stride_ = 0;
};

/// Writes the intersection over union of each pair, with a row for each of `first`.
void overlap_matrix(std::span<const Box> first, std::span<const Box> second, double* overlaps);

}  // namespace metricore::detection
