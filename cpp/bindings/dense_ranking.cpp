#include "bindings/columns.hpp"

namespace metricore::bindings {

void register_dense_ranking(py::module_) {}

}  // namespace metricore::bindings
