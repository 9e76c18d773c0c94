#include "metricore/metrics/detection/boxes.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/metrics/detection/misreadings.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::detection {
namespace {

constexpr double kLargestCoordinate = 1e150;
constexpr Count kFields = 6;
constexpr Count kPairsPerTask = 1 << 16;
constexpr std::string_view kLayoutAdvice[] = {"Give it as left, top, width, height.",
                                              "Give it as left, top, right, bottom.",
                                              "Give it as the centre's x and y, width, height."};

[[noreturn]] void fail_on_bad_box(const std::array<double, 4>& numbers, EntryPlace entry,
                                  std::string_view fault, std::string_view advice) {
  fail("Entry ", entry.index, " of ", entry.table, " has a box with ", fault, ": [", numbers[0],
       ", ", numbers[1], ", ", numbers[2], ", ", numbers[3], "]. ", advice);
}

}  // namespace

Box checked_box(const std::array<double, 4>& numbers, BoxFormat format, EntryPlace entry) {
  for (const double number : numbers) {
    if (std::abs(number) <= kLargestCoordinate) continue;
    fail_on_bad_box(numbers, entry, std::isnan(number) ? "a NaN" : "a coordinate beyond 1e150",
                    "Remove it or correct it.");
  }
  auto [left, top, right, bottom] = numbers;
  const bool has_corners = format.layout == BoxLayout::xyxy;
  if (has_corners ? right < left || bottom < top : right < 0 || bottom < 0) {
    fail_on_bad_box(numbers, entry, "a negative size",
                    kLayoutAdvice[static_cast<int>(format.layout)]);
  }
  if (format.layout == BoxLayout::cxcywh) left -= right / 2, top -= bottom / 2;
  if (!has_corners) right += left, bottom += top;
  if (format.inclusive_pixels) right += 1, bottom += 1;
  // From the corners, as intersections are, so that a box overlaps itself by exactly 1.
  return {left, top, right, bottom, (right - left) * (bottom - top)};
}

double checked_score(double score, EntryPlace entry) {
  if (std::isfinite(score)) return score;
  fail("Entry ", entry.index, " of ", entry.table, " has a score that is ",
       std::isnan(score) ? "NaN" : "infinite", ". Remove it or correct it.");
}

void require_row_per_box(const Column& column, Count boxes, std::string_view table) {
  if (column.size() == boxes) return;
  fail("The columns of ", table, " must be of one length, not ", boxes, " and ", column.size(),
       ".");
}

std::vector<Box> read_boxes(std::span<const Column, 4> columns, BoxFormat format,
                            std::string_view table) {
  for (const Column& column : columns) require_row_per_box(column, columns[0].size(), table);
  std::vector<Box> boxes(columns[0].size());
  ThreadPool(std::ssize(boxes))
      .run_spans(std::ssize(boxes), kBlockRows, [&](Count begin, Count end, int) {
        double buffers[4][kBlockRows];
        const double* values[4];
        for (int at = 0; at < 4; ++at)
          values[at] = columns[at].read(begin, end - begin, buffers[at]);
        for (Count row = 0; row < end - begin; ++row) {
          const std::array numbers = {values[0][row], values[1][row], values[2][row],
                                      values[3][row]};
          boxes[begin + row] = checked_box(numbers, format, {table, begin + row});
        }
      });
  // The edges have 1 added, and a detector's may lie a little outside the image.
  if (format.inclusive_pixels && are_normalized(boxes, 2.25)) {
    fail("inclusive_pixels adds 1 to each width and height, and ", table,
         " is normalized, from 0 to 1. Leave it out, or pass pixels.");
  }
  return boxes;
}

void PackedBoxes::resize(Count size) {
  stride_ = size + kPadding;
  double* const values = values_.at_least(kFields * stride_);
  for (Count field = 0; field < kFields; ++field) {
    std::fill_n(values + field * stride_ + size, kPadding, 0.0);
  }
}

void PackedBoxes::set(Count index, const Box& box, bool is_crowd) {
  for (const double value : {box.left, box.top, box.right, box.bottom, box.area, 1.0 - is_crowd}) {
    values_[index] = value;
    index += stride_;
  }
}

BoxFields PackedBoxes::fields(Count begin, Count end) const {
  const auto field = [&](Count index) { return values_.data() + index * stride_ + begin; };
  return {field(0), field(1), field(2), field(3), field(4), field(5), end - begin};
}

void overlap_matrix(std::span<const Box> first, std::span<const Box> second, double* overlaps) {
  const Count rows = std::ssize(first), width = std::ssize(second);
  if (width == 0) return;
  PackedBoxes packed;
  packed.resize(width);
  for (Count index = 0; index < width; ++index) packed.set(index, second[index], false);
  const BoxFields others = packed.fields(0, width);
  const auto with_each = kernels<BoxOverlapKernels>().with_each;
  ThreadPool(rows * width)
      .run_spans(rows, ceil_div(kPairsPerTask, width), [&](Count row, Count end, int) {
        for (; row < end; ++row) with_each(first[row], others, overlaps + row * width);
      });
}

}  // namespace metricore::detection
