#include "metricore/runtime/scratch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>

#include "metricore/runtime/system.hpp"

// These marks show AddressSanitizer where an array ends within its block. Other builds drop them.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace metricore {
namespace {

constexpr std::size_t kCacheLine = 64;
// malloc is quick below this size, and keeps the pages.
constexpr std::size_t kSmallestMapping = std::size_t{32} << 10;

struct Mapping {
  void* address = nullptr;
  std::size_t size = 0;
};

/// The kept mappings, oldest first.
class FreeList {
 public:
  /// The smallest mapping that holds `size` and is below `limit`, or an empty one.
  Mapping take(std::size_t size, std::size_t limit) {
    const std::lock_guard lock(mutex);
    int best = -1;
    for (int slot = 0; slot < count_; ++slot) {
      const std::size_t offered = mappings_[slot].size;
      if (offered < size || offered >= limit) continue;
      if (best < 0 || offered <= mappings_[best].size) best = slot;
    }
    return best < 0 ? Mapping{} : remove(best);
  }

  void keep(Mapping mapping) {
    if (mapping.size > kRetainedBytes) return unmap(mapping);
    const std::lock_guard lock(mutex);
    while (count_ == kSlots || bytes_ + mapping.size > kRetainedBytes) unmap(remove(0));
    mappings_[count_++] = mapping;
    bytes_ += mapping.size;
  }

  std::size_t clear() {
    const std::lock_guard lock(mutex);
    const std::size_t freed = bytes_;
    while (count_ > 0) unmap(remove(count_ - 1));
    return freed;
  }

  std::mutex mutex;

 private:
  static constexpr int kSlots = 512;

  static void unmap(Mapping mapping) {
    ASAN_UNPOISON_MEMORY_REGION(mapping.address, mapping.size);
    os::unmap_pages(mapping.address, mapping.size);
  }

  Mapping remove(int slot) {
    const Mapping mapping = mappings_[slot];
    std::copy(mappings_.begin() + slot + 1, mappings_.begin() + count_, mappings_.begin() + slot);
    --count_;
    bytes_ -= mapping.size;
    return mapping;
  }

  std::array<Mapping, kSlots> mappings_;
  int count_ = 0;
  std::size_t bytes_ = 0;
};

constinit FreeList free_list;

// A child must not inherit the lock from a thread that it does not have.
[[maybe_unused]] const bool is_guarded = [] {
  const auto unlock = [] { free_list.mutex.unlock(); };
  os::on_fork({.before = [] { free_list.mutex.lock(); }, .in_parent = unlock, .in_child = unlock});
  return true;
}();

Mapping map_fresh(std::size_t size) {
  void* address = os::map_pages(size);
  if (!address && free_list.clear() > 0) address = os::map_pages(size);
  if (!address) throw std::bad_alloc();
  return {address, size};
}

/// Few distinct sizes, so that calls of about the same size share their mappings.
std::size_t round_up_mapping(std::size_t size) {
  using os::kHugePage;
  return size < kHugePage ? std::bit_ceil(size) : (size + kHugePage - 1) / kHugePage * kHugePage;
}

}  // namespace

std::size_t release_scratch() { return free_list.clear(); }

ScratchBytes::ScratchBytes(Count count, std::size_t element_size, Fit fit) {
  std::size_t size;
  if (__builtin_mul_overflow(count, element_size, &size) || size > SIZE_MAX / 4) {
    throw std::bad_alloc();
  }
  if (size < kSmallestMapping) {
    block_ = std::malloc(size + kCacheLine);
    if (!block_) throw std::bad_alloc();
    data_ = static_cast<char*>(block_) + -reinterpret_cast<std::uintptr_t>(block_) % kCacheLine;
    ASAN_POISON_MEMORY_REGION(block_, size + kCacheLine);
  } else {
    const bool is_tight = fit == Fit::tight;
    const std::size_t rounded = is_tight ? size : round_up_mapping(size);
    Mapping mapping = free_list.take(rounded, rounded + rounded / (is_tight ? 16 : 1));
    if (!mapping.address) mapping = map_fresh(rounded);
    data_ = block_ = mapping.address;
    block_size_ = mapping.size;
    ASAN_POISON_MEMORY_REGION(block_, block_size_);
  }
  ASAN_UNPOISON_MEMORY_REGION(data_, size);
}

ScratchBytes::~ScratchBytes() {
  if (block_size_ > 0) {
    ASAN_POISON_MEMORY_REGION(block_, block_size_);
    free_list.keep({block_, block_size_});
  } else {
    std::free(block_);
  }
}

}  // namespace metricore
