#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_clustering(py::module_) {}

}  // namespace metricore::bindings
