#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Numbers distinct strings in the order of their first appearance, by hashing.
/// It keeps views: the strings must outlive it.
class TextEncoder {
 public:
  std::int32_t encode(std::string_view text);

  /// Calls `encode_rows(encoder, begin, end)`, which writes the `codes` of those rows, from several
  /// threads. They come out as if this encoder had seen all rows in order.
  void encode_all(Count rows, std::int32_t* codes,
                  const std::function<void(TextEncoder&, Count, Count)>& encode_rows);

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
