#pragma once

// Letting go of the GIL and taking it back. pybind11's own guards look up the thread's state each
// time, which crashes a daemon thread that is still at work after Python has shut down.
//
// Free-threaded Python has no GIL, but "holding" it still keeps forks and the collector waiting.
// Code that counts on it to keep other threads from an object takes a `scoped_critical_section`.

#include <pybind11/critical_section.h>
#include <pybind11/pybind11.h>

#include <utility>

#include "metricore/runtime/counts.hpp"

namespace metricore::bindings {

/// This thread's state while it does not hold the GIL, and otherwise null.
inline thread_local PyThreadState* released_state = nullptr;

class GilReleased {
 public:
  GilReleased() { released_state = PyEval_SaveThread(); }
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() { PyEval_RestoreThread(std::exchange(released_state, nullptr)); }
};

/// For the thread that called the binding, whether or not that has released the GIL.
class GilHeld {
 public:
  GilHeld() {
    if (state_) PyEval_RestoreThread(state_);
  }
  GilHeld(const GilHeld&) = delete;
  ~GilHeld() {
    if (state_) released_state = PyEval_SaveThread();
  }

 private:
  PyThreadState* const state_ = std::exchange(released_state, nullptr);
};

/// Runs `compute()`, which touches no Python object, while other Python threads go on.
template <class Compute>
auto without_gil(const Compute& compute) {
  const GilReleased released;
  return compute();
}

/// The same, but short work keeps the GIL: up to 512 values, releasing it costs more than other
/// threads would gain.
template <class Compute>
auto without_gil_if_long(Count values, const Compute& compute) {
  return values <= 512 ? compute() : without_gil(compute);
}

/// Binds a method that changes its object, or reads what another changes, under that object's lock.
template <class Class, class Result, class... Arguments>
auto one_at_a_time(Result (Class::*method)(Arguments...)) {
#if defined(Py_GIL_DISABLED)
  return [method](pybind11::handle self, Arguments... arguments) {
    const pybind11::scoped_critical_section lock(self);
    return (self.cast<Class&>().*method)(arguments...);
  };
#else
  return method;
#endif
}

}  // namespace metricore::bindings
