#include "metricore/kernels/files/text_positions.hpp"

#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

using Bytes = Vector<unsigned char>;

inline std::uint32_t* append_positions(std::uint32_t* positions, Count first, std::uint64_t bits) {
  constexpr int lanes = kLanes<std::uint32_t>;
  if constexpr (!kPacksAtOnce) {
    for (; bits != 0; bits &= bits - 1) *positions++ = first + __builtin_ctzll(bits);
  } else if (bits != 0) {
#pragma GCC unroll 4
    for (int at = 0; at < kBytes; at += lanes) {
      const auto own = lane_numbers<std::uint32_t>() + static_cast<std::uint32_t>(first + at);
      positions = store_chosen(positions, own, bits >> at);
    }
  }
  return positions;
}

/// Quicker where a vector seldom has more than a few.
inline std::uint32_t* append_few_positions(std::uint32_t* positions, Count first,
                                           std::uint64_t bits) {
  constexpr int kFew = 4;
  const int count = __builtin_popcountll(bits);
  if (!kPacksAtOnce || count == 0 || count > kFew) return append_positions(positions, first, bits);
#pragma GCC unroll 4
  for (int at = 0; at < kFew; ++at, bits &= bits - 1) {
    positions[at] = first + __builtin_ctzll(bits | std::uint64_t{1} << 63);
  }
  return positions + count;
}

/// `choose(bytes)` gives a bit for each byte of a vector. It sees the vectors in order.
template <auto append, class Choose>
std::uint32_t* find_chosen(const char* text, Count size, std::uint32_t* positions, Choose choose) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text);
  Count first = 0;
  for (; first + kBytes <= size; first += kBytes) {
    positions = append(positions, first, choose(load(bytes + first)));
  }
  const std::uint64_t last = choose(load_partial<unsigned char>(bytes + first, size - first, 0));
  return append_positions(positions, first, last & ((std::uint64_t{1} << (size - first)) - 1));
}

std::uint32_t* separators_in(const char* text, Count size, char delimiter,
                             std::uint32_t* positions) {
  const Bytes delimiters = splat<unsigned char>(delimiter);
  return find_chosen<append_positions>(text, size, positions, [=](Bytes bytes) {
    return bits_in_any(bytes == delimiters, bytes == '"', bytes == '\r', bytes == '\n');
  });
}

std::uint32_t* word_starts_in(const char* text, Count size, std::uint32_t* positions) {
  std::uint64_t carry = 0;
  return find_chosen<append_few_positions>(text, size, positions, [&](Bytes bytes) {
    const auto letters = (bytes | 0x20) - 'a' < 26;
    const std::uint64_t in_word = bits_in_any(letters, bytes - '0' < 10);
    const std::uint64_t follow = in_word << 1 | carry;
    carry = in_word >> (kBytes - 1);
    return bits_in_any(letters, bytes >= 0xc0) & ~follow;
  });
}

}  // namespace

const TextPositionKernels TextPositionKernels::METRICORE_LEVEL = {separators_in, word_starts_in};

}  // namespace metricore
