#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_probability(py::module_) {}

}  // namespace metricore::bindings
