#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_regression(py::module_) {}

}  // namespace metricore::bindings
