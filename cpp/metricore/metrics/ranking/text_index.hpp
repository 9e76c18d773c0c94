#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace metricore {

/// Numbers strings one at a time, in the order of their first appearance. It keeps views: the
/// strings must outlive it. Whole columns go to `TextEncoder`.
class TextIndex {
 public:
  std::int32_t encode(std::string_view text);

  const std::vector<std::string_view>& distinct() const { return distinct_; }

  /// Forgets all strings, and makes room for `expected` new ones.
  void restart(std::size_t expected);

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::int32_t code = -1;
  };

  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(256);  // A power of two, at most a quarter full.
  std::vector<std::string_view> distinct_;
};

}  // namespace metricore
