// Steps that an interruption must not split. Python raises KeyboardInterrupt, runs signal handlers
// and switches threads only while it runs bytecode, so these steps are taken here.

#include <atomic>
#include <chrono>
#include <mutex>

#include "bindings/gil.hpp"
#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/system.hpp"

namespace metricore::bindings {

namespace py = pybind11;

namespace {

/// A reentrant lock that no exception leaves held.
class CallLock {
 public:
  ~CallLock() { delete state_; }

  py::object call(const py::function& function, const py::args& arguments) {
    // After a fork, and once Python is shutting down, another thread that holds it never returns.
    // The old state is left behind, since a mutex that is held must not be destroyed.
    if (State* old = state_; old->process != os::process_id() || !Py_IsInitialized()) {
      if (auto* const fresh = new State; !state_.compare_exchange_strong(old, fresh)) delete fresh;
    }
    const Turn turn(*state_);
    return function(*arguments);
  }

  bool is_nested() const { return state_.load()->depth > 1; }

 private:
  struct State {
    const std::int64_t process = os::process_id();
    std::recursive_timed_mutex mutex;
    int depth = 0;
  };

  struct Turn {
    explicit Turn(State& wanted) : state(wanted), lock(wanted.mutex, std::try_to_lock) {
      if (!lock) {
        const GilReleased released;
        while (!lock.try_lock_for(std::chrono::milliseconds(100))) poll_interrupt();
      }
      ++state.depth;
    }
    ~Turn() { --state.depth; }

    State& state;
    std::unique_lock<std::recursive_timed_mutex> lock;
  };

  std::atomic<State*> state_ = new State;
};

/// Each step is (owner, name, value, is_added), for `owner.name += value` or `owner.name = value`.
void assign_all(const py::list& steps) {
  for (const py::handle item : steps) {
    const auto step = item.cast<py::tuple>();
    py::object value = step[2];
    if (step[3].cast<bool>()) value = (py::getattr(step[0], step[1]) += value);
    py::setattr(step[0], step[1], value);
  }
}

}  // namespace

void register_transactions(py::module_& module) {
  py::class_<CallLock>(module, "Lock")
      .def(py::init())
      .def("call", &CallLock::call)
      .def("is_nested", &CallLock::is_nested);
  module.def("assign_all", &assign_all);
}

}  // namespace metricore::bindings
