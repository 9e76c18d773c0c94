#pragma once

namespace metricore {

/// Installs the host's way to notice Ctrl-C: a function that throws to abandon the work.
void set_interrupt_check(void (*check)());

/// Runs that function, at most ten times a second and never on the pool's own threads.
void poll_interrupt();

/// Marks the calling thread as one of the pool's, which must never call into the host (Python).
void never_poll_on_this_thread();

}  // namespace metricore
