#pragma once

// All that differs between Linux, macOS and Windows. No other file of the core asks which it is.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace metricore::os {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Fresh pages, or null if the system has none.
void* map_pages(std::size_t size);
void unmap_pages(void* address, std::size_t size);

/// How many CPUs this process may run on.
int allowed_cpus();

/// Starts a thread that is never joined, and leaves signals to the program's own threads.
void start_daemon_thread(std::function<void()> run);

/// Functions to call around each fork, on systems that have that.
struct ForkHandlers {
  void (*before)() = nullptr;
  void (*in_parent)() = nullptr;
  void (*in_child)() = nullptr;
};
void on_fork(ForkHandlers handlers);

std::int64_t process_id();

/// Whether all of `text` is a double, by the rules of `std::from_chars`.
bool parse_double(std::string_view text, double& value);

}  // namespace metricore::os
