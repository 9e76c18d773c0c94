#include <pybind11/pybind11.h>

namespace metricore::bindings {

void register_errors();
void register_runtime(pybind11::module_&);
void register_transactions(pybind11::module_&);
void register_row_buffer(pybind11::module_&);
void register_columns(pybind11::module_&);
void register_imports(pybind11::module_&);
void register_thresholds(pybind11::module_);
void register_named(pybind11::module_);
void register_intervals(pybind11::module_);
void register_labels(pybind11::module_);
void register_classification(pybind11::module_);
void register_regression(pybind11::module_);
void register_monitoring(pybind11::module_);
void register_stats(pybind11::module_);
void register_probability(pybind11::module_);
void register_losses(pybind11::module_);
void register_association(pybind11::module_);
void register_clustering(pybind11::module_);
void register_concordance(pybind11::module_);
void register_dense_ranking(pybind11::module_);
void register_detection(pybind11::module_);
void register_ranking(pybind11::module_);
void register_streaming(pybind11::module_);
void register_files(pybind11::module_);

}  // namespace metricore::bindings

PYBIND11_MODULE(_metricore, module, pybind11::mod_gil_not_used()) {
  using namespace metricore::bindings;
  module.attr("__version__") = METRICORE_VERSION;
  register_errors();
  register_runtime(module);
  register_transactions(module);
  register_row_buffer(module);
  register_columns(module);
  register_imports(module);
  register_thresholds(module.def_submodule("thresholds"));
  register_named(module.def_submodule("named"));
  register_intervals(module.def_submodule("intervals"));
  register_labels(module.def_submodule("labels"));
  register_classification(module.def_submodule("classification"));
  register_regression(module.def_submodule("regression"));
  register_monitoring(module.def_submodule("monitoring"));
  register_stats(module.def_submodule("stats"));
  register_probability(module.def_submodule("probability"));
  register_losses(module.def_submodule("losses"));
  register_association(module.def_submodule("association"));
  register_clustering(module.def_submodule("clustering"));
  register_dense_ranking(module.def_submodule("dense_ranking"));
  register_detection(module.def_submodule("detection"));
  register_ranking(module.def_submodule("ranking"));
  register_concordance(module.def_submodule("concordance"));
  register_streaming(module.def_submodule("streaming"));
  register_files(module.def_submodule("files"));
}
