#include <pybind11/stl.h>

#include "metricore/columns/checks.hpp"

namespace metricore::bindings {
namespace {

namespace py = pybind11;

/// Looks the class up only now, since its package imports this module.
template <class... Arguments>
void set_package_error(const char* name, const Arguments&... arguments) {
  const py::object type = py::module_::import("metricore._core.errors").attr(name);
  py::set_error(type, type(arguments...));
}

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_package_error("InputError", error.argument, error.fault, error.advice, error.count,
                      error.rows, error.column);
  } catch (const ZeroWeightsError& error) {
    set_package_error("ZeroWeightsError", error.what());
  } catch (const CancellingWeights& error) {
    py::set_error(PyExc_ZeroDivisionError, error.what());
  }
}

}  // namespace

void register_errors() { py::register_local_exception_translator(translate); }

}  // namespace metricore::bindings
