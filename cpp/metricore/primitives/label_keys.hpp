#pragma once

// Labels that fit no window are hashed, as 64-bit keys that sort as the labels do.

#include <cstdint>
#include <vector>

#include "metricore/columns/column.hpp"
#include "metricore/kernels/common/codes.hpp"

namespace metricore {

using LabelKey = std::uint64_t;

/// Writes the keys of up to kBlockRows rows. Throws on NaN and infinity.
void read_keys(const Column& column, Count begin, Count count, LabelKey* keys);

/// The label behind a key from a column of `type`.
Number label_of(LabelKey key, ElementType type);

/// The distinct keys of a column, in order.
std::vector<LabelKey> distinct_keys(const Column& column);

/// Numbers keys in the order of their insertion.
class LabelIndex {
 public:
  /// The key's number, or -1.
  Code find(LabelKey key) const { return slots_[slot_of(key)].code; }

  void insert(LabelKey key) {
    if (find(key) < 0) add(key);
  }

  const std::vector<LabelKey>& keys() const { return keys_; }

 private:
  struct Slot {
    LabelKey key = 0;
    Code code = -1;
  };

  std::size_t slot_of(LabelKey key) const {
    const WideCount product = WideCount{key ^ key >> 32} * 0x9e3779b97f4a7c15;
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = static_cast<std::size_t>(product >> 64 ^ product >> 32) & mask;
    while (slots_[at].code >= 0 && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void add(LabelKey key);

  std::vector<Slot> slots_ = std::vector<Slot>(256);  // A power of two in size.
  std::vector<LabelKey> keys_;
};

}  // namespace metricore
