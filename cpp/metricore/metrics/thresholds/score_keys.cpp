#include "metricore/metrics/thresholds/score_keys.hpp"

#include "metricore/kernels/thresholds/row_blocks.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// `read(buffer)` gives the scores, in the type of the buffer that it may use.
template <class Key, class Read>
bool make_keys(ElementType type, Count count, Key* keys, const Read& read) {
  const KeyKernelsFor<Key>& convert = kernels<BlockKernels>();
  if (is_floating(type)) {
    FloatOfKey<Key> buffer[kBlockRows];
    return convert.from_floats(read(buffer), count, keys);
  }
  const bool is_signed = !is_unsigned(type) || size_of(type) < 4;
  convert.from_integers(read(keys), count, flipped_bits<Key>(is_signed), keys);
  return true;
}

}  // namespace

Number score_of(std::int64_t key, ElementType type) {
  return with_score_type(type, [key]<class Score>(Score) -> Number {
    const Score score = score_of<Score>(key);
    if constexpr (std::is_floating_point_v<Score>) {
      return double{score};
    } else {
      return std::conditional_t<std::is_signed_v<Score>, std::int64_t, std::uint64_t>{score};
    }
  });
}

template <class Key>
bool read_keys(const Column& scores, Count begin, Count count, Key* keys) {
  return make_keys(scores.type(), count, keys,
                   [&](auto* buffer) { return scores.read(begin, count, buffer); });
}

template <class Key>
bool pick_keys(const Column& scores, std::span<const Count> rows, Key* keys) {
  return make_keys(scores.type(), std::ssize(rows), keys, [&]<class Score>(Score* buffer) {
    // Finding them all first lets the cache misses overlap.
    const Score* found[kBlockRows];
    for (std::size_t at = 0; at < rows.size(); ++at)
      found[at] = scores.read(rows[at], 1, buffer + at);
    for (std::size_t at = 0; at < rows.size(); ++at) buffer[at] = *found[at];
    return buffer;
  });
}

template bool read_keys(const Column&, Count, Count, std::int32_t*);
template bool read_keys(const Column&, Count, Count, std::int64_t*);
template bool pick_keys(const Column&, std::span<const Count>, std::int32_t*);
template bool pick_keys(const Column&, std::span<const Count>, std::int64_t*);

}  // namespace metricore
