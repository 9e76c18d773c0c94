#pragma once

#include "bindings/columns.hpp"
#include "metricore/columns/texts.hpp"

namespace metricore::bindings {

/// Python's `Texts`: strings that become objects only when somebody asks for them.
struct OwnedTexts {
  Texts texts;
  bool are_bytes;
  py::object list = py::none();

  /// Raises Python's error if one of them is not strict UTF-8.
  void require_utf8() const;
};

}  // namespace metricore::bindings
