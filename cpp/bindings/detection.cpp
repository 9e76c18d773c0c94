#include "bindings/coco_entries.hpp"
#include "metricore/columns/private_copy.hpp"
#include "metricore/metrics/detection/boxes.hpp"
#include "metricore/metrics/detection/evaluation.hpp"
#include "metricore/metrics/detection/misreadings.hpp"

namespace metricore::bindings {
namespace {

/// The four columns of a table's boxes, their layout, and whether pixels are inclusive.
using BoxColumns = std::tuple<std::array<py::object, 4>, int, bool>;

std::vector<Box> boxes_from(const BoxColumns& boxes, std::string_view name) {
  const auto view = [&](int at) { return column_from(std::get<0>(boxes)[at], name); };
  const std::array columns = {view(0), view(1), view(2), view(3)};
  const detection::BoxFormat format = {detection::BoxLayout{std::get<1>(boxes)},
                                       std::get<2>(boxes)};
  return without_gil([&] { return detection::read_boxes(columns, format, name); });
}

template <class T>
std::vector<T> value_per_box(py::handle values, Count boxes, std::string_view name) {
  const Column column = column_from(values, name);
  detection::require_row_per_box(column, boxes, name);
  std::vector<T> copied(boxes);
  read_copy(column, 0, boxes, copied.data());
  return copied;
}

detection::LabelledBoxes labelled_boxes_from(py::handle images, py::handle classes,
                                             const BoxColumns& columns, std::string_view name) {
  std::vector<Box> boxes = boxes_from(columns, name);
  return {value_per_box<detection::Code>(images, std::ssize(boxes), name),
          value_per_box<detection::Code>(classes, std::ssize(boxes), name), std::move(boxes)};
}

detection::Truths truth_table_from(py::handle images, py::handle classes, const BoxColumns& boxes,
                                   py::handle kinds) {
  detection::Truths truths = {labelled_boxes_from(images, classes, boxes, "truth"), {}, {}};
  for (const Box& box : truths.boxes) truths.areas.push_back(box.area);
  for (const auto kind : value_per_box<std::uint8_t>(kinds, truths.size(), "truth")) {
    truths.kinds.push_back(detection::TruthKind{kind});
  }
  return truths;
}

detection::Detections detection_table_from(py::handle images, py::handle classes,
                                           const BoxColumns& boxes, py::handle scores) {
  constexpr std::string_view name = "detections";
  detection::Detections found = {labelled_boxes_from(images, classes, boxes, name), {}};
  found.scores = value_per_box<double>(scores, found.size(), name);
  for (Count row = 0; row < found.size(); ++row) {
    detection::checked_score(found.scores[row], {name, row});
  }
  return found;
}

py::array overlaps_of_boxes(const BoxColumns& first_columns, const BoxColumns& second_columns) {
  const std::vector<Box> first = boxes_from(first_columns, "boxes");
  const std::vector<Box> second = boxes_from(second_columns, "other_boxes");
  py::array_t<double> overlaps({std::ssize(first), std::ssize(second)});
  double* const out = overlaps.mutable_data();
  without_gil([&] { detection::overlap_matrix(first, second, out); });
  return overlaps;
}

py::tuple evaluate_detections(const detection::Truths& truths, const detection::Detections& found,
                              Count images, Count classes, std::vector<double> thresholds,
                              const std::vector<std::array<double, 2>>& area_ranges,
                              std::vector<Count> limits, int matching, int interpolation,
                              bool ties_by_image) {
  detection::require_same_units(truths.boxes, found.boxes);
  const std::array<Count, 4> shape = {classes, std::ssize(area_ranges), std::ssize(thresholds),
                                      std::ssize(limits)};
  detection::Protocol protocol = {std::move(thresholds),
                                  {},
                                  std::move(limits),
                                  detection::Matching{matching},
                                  detection::Interpolation{interpolation},
                                  ties_by_image};
  for (const auto& [low, high] : area_ranges) protocol.area_ranges.push_back({low, high});
  const detection::ClassResults results =
      without_gil([&] { return detection::evaluate(truths, found, images, classes, protocol); });
  const auto shaped = [&](const auto& values, int axes) {
    return py::array(std::vector<Count>(shape.begin(), shape.begin() + axes), values.data());
  };
  return py::make_tuple(shaped(results.truths, 2), shaped(results.detections, 1),
                        shaped(results.hits, 4), shaped(results.average_precision, 3));
}

}  // namespace

void register_detection(py::module_ module) {
  py::class_<detection::Truths>(module, "Truths")
      .def(py::init(&truth_table_from))
      .def_static("from_coco", coco_truths_from);
  py::class_<detection::Detections>(module, "Detections")
      .def(py::init(&detection_table_from))
      .def_static("from_coco", coco_detections_from)
      .def("__len__", [](const detection::Detections& found) { return found.size(); });
  module.def("overlaps", overlaps_of_boxes);
  module.def("look_like_corners",
             [](const detection::Truths& truths, const detection::Detections& found) {
               return detection::look_like_corners(truths.boxes, found.boxes);
             });
  module.def("evaluate", evaluate_detections);
}

}  // namespace metricore::bindings
