#pragma once

// Scores are ordered as keys: signed integers that rise as the score falls, so that a sweep in key
// order starts at the highest score. No two distinct scores share a key, but for -0.0 and 0.0.

#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "metricore/columns/column.hpp"

namespace metricore {

/// Calls `body(Score{})` with the type of 4 or 8 bytes that scores of `type` are read as.
template <class Body>
auto with_score_type(ElementType type, const Body& body) {
  if (is_floating(type)) return size_of(type) == 8 ? body(double{}) : body(float{});
  if (type == ElementType::uint64) return body(std::uint64_t{});
  if (type == ElementType::uint32) return body(std::uint32_t{});
  return size_of(type) == 8 ? body(std::int64_t{}) : body(std::int32_t{});
}

/// Calls `body(Key{})` with the type of their keys.
template <class Body>
auto with_key_type(ElementType type, const Body& body) {
  return size_of(type) == 8 ? body(std::int64_t{}) : body(std::int32_t{});
}

/// The bits in which an integer score and its key differ.
template <class Key>
constexpr Key flipped_bits(bool score_is_signed) {
  return score_is_signed ? Key{-1} : std::numeric_limits<Key>::max();
}

template <class Score>
Score score_of(std::int64_t wide_key) {
  using Key = std::conditional_t<sizeof(Score) == 8, std::int64_t, std::int32_t>;
  const auto key = static_cast<Key>(wide_key);
  if constexpr (std::is_floating_point_v<Score>) {
    return std::bit_cast<Score>(key > 0 ? key | std::numeric_limits<Key>::min() : -key);
  } else {
    return static_cast<Score>(key ^ flipped_bits<Key>(std::is_signed_v<Score>));
  }
}

Number score_of(std::int64_t key, ElementType type);

/// Writes the keys of up to kBlockRows rows to a padded array. False if a score is not finite.
template <class Key>
bool read_keys(const Column& scores, Count begin, Count count, Key* keys);

/// The same for up to kBlockRows rows that lie anywhere.
template <class Key>
bool pick_keys(const Column& scores, std::span<const Count> rows, Key* keys);

}  // namespace metricore
