#include <pybind11/pybind11.h>

namespace metricore::bindings {

void register_runtime(pybind11::module_&);
void register_columns(pybind11::module_&);
void register_imports(pybind11::module_&);

}  // namespace metricore::bindings

PYBIND11_MODULE(_metricore, module) {
  using namespace metricore::bindings;
  module.attr("__version__") = METRICORE_VERSION;
  register_runtime(module);
  register_columns(module);
  register_imports(module);
}
