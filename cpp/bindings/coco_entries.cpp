#include "bindings/coco_entries.hpp"

#include <cmath>

#include "bindings/gil.hpp"
#include "metricore/metrics/detection/boxes.hpp"

namespace metricore::bindings {
namespace {

/// Interned, since a name is looked up once per entry.
py::str coco_field_name(const char* text) {
  return py::reinterpret_steal<py::str>(PyUnicode_InternFromString(text));
}

/// The fields of one entry. Errors say which entry it is.
class CocoEntry {
 public:
  CocoEntry(py::handle fields, detection::EntryPlace place) : fields_(fields), place_(place) {}

  detection::EntryPlace place() const { return place_; }

  /// Null if the field is absent or None.
  py::object find(const py::str& name) const {
    const py::scoped_critical_section lock(fields_);
    auto value = PyDict_Check(fields_.ptr())
                     ? py::reinterpret_borrow<py::object>(PyDict_GetItem(fields_.ptr(), name.ptr()))
                     : py::getattr(fields_, name, py::handle());
    return value.is_none() ? py::object() : value;
  }

  py::object get(const py::str& name) const {
    if (py::object value = find(name)) return value;
    fail("Entry ", place_.index, " of ", place_.table, " has no '", std::string(name),
         "': ", excerpt(fields_), ". Add it, or remove the entry.");
  }

  double number(const py::str& name, py::handle value, std::string_view expected) const {
    if (PyFloat_CheckExact(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
    const double converted = PyFloat_AsDouble(value.ptr());
    if (converted == -1 && PyErr_Occurred()) fail_on_bad_field(name, expected);
    return converted;
  }

  detection::Code code(const py::str& name, const py::dict& codes, std::string_view kind) const {
    PyObject* const found = PyDict_GetItemWithError(codes.ptr(), get(name).ptr());
    if (!found) {
      clear_ordinary_error();  // Of an id that has no hash.
      fail_on_bad_field(name, message("The ground truth has no such ", kind, " among ",
                                      excerpt(py::list(codes)), ". Add it, or correct the entry."));
    }
    if (PyUnicode_Check(found)) fail_on_bad_field(name, py::handle(found).cast<std::string>());
    return static_cast<detection::Code>(PyLong_AsLong(found));
  }

  Box box(const py::str& name, detection::BoxLayout layout) const {
    constexpr std::string_view expected = "It must be four numbers.";
    const py::object value = get(name);
    if (!PySequence_Check(value.ptr()) || PySequence_Size(value.ptr()) != 4) {
      fail_on_bad_field(name, expected);
    }
    std::array<double, 4> numbers;
    for (int at = 0; at < 4; ++at) {
      const auto item = py::reinterpret_steal<py::object>(PySequence_GetItem(value.ptr(), at));
      if (!item) fail_on_bad_field(name, expected);
      numbers[at] = number(name, item, expected);
    }
    Box checked = detection::checked_box(numbers, {layout}, place_);
    // As pycocotools rounds it, which decides an overlap that is right at a threshold.
    if (layout != detection::BoxLayout::xyxy) checked.area = numbers[2] * numbers[3];
    return checked;
  }

  [[noreturn]] void fail_on_bad_field(const py::str& name, std::string_view advice) const {
    clear_ordinary_error();
    fail("Entry ", place_.index, " of ", place_.table, " has the ", std::string(name), " ",
         excerpt(get(name)), ". ", advice);
  }

 private:
  /// Ctrl-C goes on to the caller.
  static void clear_ordinary_error() {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw py::error_already_set();
    PyErr_Clear();
  }

  static std::string excerpt(py::handle value) {
    return py::str(py::module_::import("reprlib").attr("repr")(value));
  }

  py::handle fields_;
  detection::EntryPlace place_;
};

/// Fills in what truths and detections share, and leaves the rest to `read_more(entry)`.
template <class ReadMore>
void read_coco_entries(const py::iterable& batches, const py::dict& images, const py::dict& classes,
                       detection::BoxLayout layout, std::string_view name,
                       detection::LabelledBoxes& table, const ReadMore& read_more) {
  const py::str image_id = coco_field_name("image_id"), bbox = coco_field_name("bbox"),
                category_id = coco_field_name("category_id");
  for (const py::handle batch : batches) {
    for (const py::handle fields : batch) {
      const CocoEntry entry(fields, {name, table.size()});
      table.images.push_back(entry.code(image_id, images, "image"));
      table.classes.push_back(entry.code(category_id, classes, "category"));
      table.boxes.push_back(entry.box(bbox, layout));
      read_more(entry);
      if (table.size() % kBlockRows == 0 && PyErr_CheckSignals()) throw py::error_already_set();
    }
  }
}

}  // namespace

detection::Truths coco_truths_from(py::iterable batches, py::dict images, py::dict classes) {
  using enum detection::TruthKind;
  constexpr std::string_view area_rule = "It must be a finite number of 0 or more.";
  constexpr std::string_view crowd_rule = "It must be 0 or 1.";
  const py::str area = coco_field_name("area"), iscrowd = coco_field_name("iscrowd");
  detection::Truths truths;
  read_coco_entries(
      batches, images, classes, detection::BoxLayout::xywh, "the annotations", truths,
      [&](const CocoEntry& entry) {
        const py::object given_area = entry.find(area), given_flag = entry.find(iscrowd);
        const double size =
            given_area ? entry.number(area, given_area, area_rule) : truths.boxes.back().area;
        if (!std::isfinite(size) || size < 0) entry.fail_on_bad_field(area, area_rule);
        const double flag = given_flag ? entry.number(iscrowd, given_flag, crowd_rule) : 0;
        if (flag != 0 && flag != 1) entry.fail_on_bad_field(iscrowd, crowd_rule);
        truths.areas.push_back(size);
        truths.kinds.push_back(flag == 1 ? crowd : plain);
      });
  return truths;
}

detection::Detections coco_detections_from(py::iterable batches, Count at_most, py::dict images,
                                           py::dict classes, int layout) {
  const py::str score = coco_field_name("score");
  detection::Detections found;
  found.images.reserve(at_most), found.classes.reserve(at_most);
  found.boxes.reserve(at_most), found.scores.reserve(at_most);
  read_coco_entries(batches, images, classes, detection::BoxLayout{layout}, "detections", found,
                    [&](const CocoEntry& entry) {
                      const double value =
                          entry.number(score, entry.get(score), "It must be a number.");
                      found.scores.push_back(detection::checked_score(value, entry.place()));
                    });
  return found;
}

}  // namespace metricore::bindings
