#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_classification(py::module_) {}

}  // namespace metricore::bindings
