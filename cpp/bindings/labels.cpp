#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_labels(py::module_) {}

}  // namespace metricore::bindings
