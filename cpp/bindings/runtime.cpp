#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/gil.hpp"
#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/loop_trace.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_count.hpp"

// threadpoolctl finds these by name in the shared library.
extern "C" {
PYBIND11_EXPORT int metricore_get_num_threads() { return metricore::thread_count(); }
PYBIND11_EXPORT void metricore_set_num_threads(int count) { metricore::set_thread_count(count); }
}

namespace metricore::bindings {

namespace py = pybind11;

void register_runtime(py::module_& module) {
  set_interrupt_check([] {
    const GilHeld held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  // pybind11 looks up NumPy's functions on first use, under a lock that a fork could leave held.
  py::dtype::of<double>();

  module.attr("COMPILER") = __VERSION__;
  module.attr("MAX_THREADS") = kMaxThreads;
  module.attr("RETAINED_BYTES") = kRetainedBytes;
  module.attr("SIMD_LEVELS") = py::make_tuple(name_of(SimdLevel::baseline),
                                              name_of(SimdLevel::avx2), name_of(SimdLevel::avx512));
  module.def("simd_level", [] { return static_cast<int>(simd_level()); });
  module.def("supported_simd_level", [] { return static_cast<int>(supported_simd_level()); });
  module.def("limit_simd_level",
             [](int level) { limit_simd_level(static_cast<SimdLevel>(level)); });
  module.def("thread_count", &thread_count);
  module.def("set_thread_count", &set_thread_count);
  module.def("set_cpu_quota", &set_cpu_quota);
  module.def("release_scratch", &release_scratch);
  module.def("trace_loops", [](py::handle compute) {
    py::list loops;
    for (const TracedLoop& loop : trace_loops([&] { compute(); })) {
      loops.append(py::make_tuple(loop.workers, loop.serial_seconds, loop.task_seconds));
    }
    return loops;
  });
}

}  // namespace metricore::bindings
