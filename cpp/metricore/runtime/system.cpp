#include "metricore/runtime/system.hpp"

#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>
#include <thread>

#if defined(_WIN32)
#include <windows.h>
#else
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#if defined(__APPLE__)
#include <xlocale.h>
#endif

namespace metricore::os {

#if defined(_WIN32)

void* map_pages(std::size_t size) {
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void unmap_pages(void* address, std::size_t) { VirtualFree(address, 0, MEM_RELEASE); }

int allowed_cpus() {
  // The masks cover one group of up to 64 CPUs, so they count only where they leave some out.
  DWORD_PTR allowed, all;
  const bool is_limited =
      GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != 0 && allowed != all;
  return is_limited ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void start_daemon_thread(std::function<void()> run) { std::thread(std::move(run)).detach(); }

void on_fork(ForkHandlers) {}

std::int64_t process_id() { return GetCurrentProcessId(); }

#else

void* map_pages(std::size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) return nullptr;
#if defined(__linux__)
  // First touch is several times cheaper on huge pages, and scattered access misses the TLB less.
  if (size >= kHugePage) madvise(address, size, MADV_HUGEPAGE);
#endif
  return address;
}

void unmap_pages(void* address, std::size_t size) { munmap(address, size); }

int allowed_cpus() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void start_daemon_thread(std::function<void()> run) {
  // A new thread inherits the mask.
  struct SignalsBlocked {
    SignalsBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before;
  } const blocked;
  std::thread(std::move(run)).detach();
}

void on_fork(ForkHandlers handlers) {
  pthread_atfork(handlers.before, handlers.in_parent, handlers.in_child);
}

std::int64_t process_id() { return getpid(); }

#endif

// macOS has no from_chars of a double before version 26. The macro lets Linux test its stand-in.
#if defined(__APPLE__) || defined(METRICORE_WITHOUT_FROM_CHARS)

bool parse_double(std::string_view text, double& value) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  // Unlike from_chars, strtod takes leading space, a plus and hexadecimal numbers.
  if (text.empty() || text[0] <= ' ' || text[0] == '+' || text.find_first_of("xX") != text.npos) {
    return false;
  }
  const std::string terminated(text);
  char* end;
  errno = 0;
  value = strtod_l(terminated.c_str(), &end, plain);
  const bool is_out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
  return end == terminated.c_str() + terminated.size() && !is_out_of_range;
}

#else

bool parse_double(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

#endif

}  // namespace metricore::os
