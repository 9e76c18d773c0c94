#include "metricore/runtime/interrupt.hpp"

#include <chrono>

#include "metricore/runtime/uninterrupted.hpp"

namespace metricore {
namespace {

using Clock = std::chrono::steady_clock;

// A check waits for Python's lock, which a busy thread may hold for 5 ms.
constexpr auto kPollInterval = std::chrono::milliseconds(100);

void (*interrupt_check)() = nullptr;
thread_local Clock::time_point next_poll;
thread_local int uninterrupted_scopes = 0;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void poll_interrupt() {
  const Clock::time_point now = Clock::now();
  if (now < next_poll || !interrupt_check || uninterrupted_scopes > 0) return;
  next_poll = now + kPollInterval;
  interrupt_check();
}

void never_poll_on_this_thread() { next_poll = Clock::time_point::max(); }

Uninterrupted::Uninterrupted() { ++uninterrupted_scopes; }
Uninterrupted::~Uninterrupted() { --uninterrupted_scopes; }

}  // namespace metricore
