#pragma once

// Working memory. Touching fresh pages costs more than most metrics do, so large blocks are kept
// between calls, up to kRetainedBytes in all.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "metricore/runtime/counts.hpp"

namespace metricore {

inline constexpr std::size_t kRetainedBytes = std::size_t{256} << 20;

/// Gives the kept blocks back to the system, and returns their size in bytes.
std::size_t release_scratch();

/// Uninitialised bytes, aligned to a cache line. Throws std::bad_alloc.
class ScratchBytes {
 public:
  /// A loose block may be a few times larger than asked for, which lets more calls reuse a kept
  /// one.
  enum class Fit { loose, tight };

  ScratchBytes() = default;
  ScratchBytes(Count count, std::size_t element_size, Fit fit = Fit::loose);
  ScratchBytes(ScratchBytes&& other) noexcept { swap(other); }
  ScratchBytes& operator=(ScratchBytes other) noexcept {
    swap(other);
    return *this;
  }
  ~ScratchBytes();

  void* data() const { return data_; }

 private:
  void swap(ScratchBytes& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(block_size_, other.block_size_);
    std::swap(data_, other.data_);
  }

  void* block_ = nullptr;
  std::size_t block_size_ = 0;
  void* data_ = nullptr;
};

/// An uninitialised array.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Scratch() = default;
  explicit Scratch(Count size) : bytes_(size, sizeof(T)), size_(size) {}

  /// Makes room for `size` elements. The contents are lost if the array has to grow.
  T* at_least(Count size) {
    if (size > size_ || !data()) *this = Scratch(size_ == 0 ? size : size + size / 4);
    return data();
  }

  T* data() const { return static_cast<T*>(bytes_.data()); }
  Count size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](Count index) const { return data()[index]; }

 private:
  ScratchBytes bytes_;
  Count size_ = 0;
};

}  // namespace metricore
