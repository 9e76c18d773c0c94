#pragma once

#include "bindings/columns.hpp"
#include "metricore/columns/arrow_data.hpp"

namespace metricore::bindings {

/// Python's `Texts`: strings that become objects only when somebody asks for them.
struct OwnedTexts {
  Texts texts;
  bool are_bytes;
  py::object list = py::none();
};

/// Python's `ArrowStrings`: a column of text or bytes where it lies.
struct ArrowStrings {
  ArrowField field;
  std::shared_ptr<ArrowData> owner;
};

}  // namespace metricore::bindings
