#include "metricore/thresholds/score_keys.hpp"

#include "metricore/kernels/row_blocks.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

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
  const KeyKernelsFor<Key>& convert = kernels<BlockKernels>();
  if (is_floating(scores.type())) {
    FloatOfKey<Key> buffer[kBlockRows];
    return convert.from_floats(scores.read(begin, count, buffer), count, keys);
  }
  const bool is_signed = !is_unsigned(scores.type()) || size_of(scores.type()) < 4;
  convert.from_integers(scores.read(begin, count, keys), count, flipped_bits<Key>(is_signed), keys);
  return true;
}

template bool read_keys(const Column&, Count, Count, std::int32_t*);
template bool read_keys(const Column&, Count, Count, std::int64_t*);

}  // namespace metricore
