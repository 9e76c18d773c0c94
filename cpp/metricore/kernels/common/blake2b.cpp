#include "metricore/kernels/common/blake2b.hpp"

#include "metricore/simd/vectors.hpp"

namespace metricore {
namespace {

using namespace simd;
using Words = Vector<std::uint64_t>;

constexpr std::uint64_t kInitialState[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

// A depth and a fan-out of 1, no key, and 16 bytes of digest.
constexpr std::uint64_t kParameters = 0x01010010;

// The order in which each round takes the words of a block: a hexadecimal digit for each.
constexpr std::uint64_t kSchedule[10] = {0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                         0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                         0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                         0xa2847615fb9e3cd0};

template <int bits>
inline Words rotated(Words words) {
  // AVX2 has no rotation, but moves whole bytes in one instruction.
  if constexpr (kBytes == 32 && bits % 8 == 0) {
    const auto bytes = as<std::uint8_t>(words);
    return [&]<int... byte>(std::integer_sequence<int, byte...>) {
      return (Words)__builtin_shufflevector(bytes, bytes,
                                            (byte / 8 * 8 + (byte + bits / 8) % 8)...);
    }(std::make_integer_sequence<int, kBytes>{});
  }
  return words >> bits | words << (64 - bits);
}

[[gnu::always_inline]] inline void mix(Words& a, Words& b, Words& c, Words& d, Words x, Words y) {
  a = a + x + b, d = rotated<32>(d ^ a);
  c += d, b = rotated<24>(b ^ c);
  a = a + y + b, d = rotated<16>(d ^ a);
  c += d, b = rotated<63>(b ^ c);
}

/// Short messages spare the additions of words that are zero, and of state that nothing reads.
template <bool is_short>
[[gnu::always_inline]] inline void compress_lanes(BlakeLanes& lanes, bool is_first) {
  constexpr int kBlockWords = is_short ? 3 : 16, kStateWords = is_short ? 2 : 8;
  for (int lane = 0; lane < kBlakeLanes; lane += kLanes<std::uint64_t>) {
    Words v[16];
#pragma GCC unroll 8
    for (int word = 0; word < 8; ++word) {
      const Words initial = splat(kInitialState[word] ^ (word == 0 ? kParameters : 0));
      v[word] = is_first ? initial : load(&lanes.state[word][lane]);
      if (word < kStateWords) store(&lanes.state[word][lane], v[word]);
      v[8 + word] = splat(kInitialState[word]);
    }
    v[12] ^= load(&lanes.bytes[lane]);
    v[14] ^= is_short ? ~Words{} : load(&lanes.is_last[lane]);
#pragma GCC unroll 12
    for (int round = 0; round < 12; ++round) {
      const auto m = [&](int turn) {
        const int word = kSchedule[round % 10] >> (60 - 4 * turn) & 15;
        return word < kBlockWords ? load(&lanes.block[word][lane]) : Words{};
      };
      mix(v[0], v[4], v[8], v[12], m(0), m(1));
      mix(v[1], v[5], v[9], v[13], m(2), m(3));
      mix(v[2], v[6], v[10], v[14], m(4), m(5));
      mix(v[3], v[7], v[11], v[15], m(6), m(7));
      mix(v[0], v[5], v[10], v[15], m(8), m(9));
      mix(v[1], v[6], v[11], v[12], m(10), m(11));
      mix(v[2], v[7], v[8], v[13], m(12), m(13));
      mix(v[3], v[4], v[9], v[14], m(14), m(15));
    }
#pragma GCC unroll 8
    for (int word = 0; word < kStateWords; ++word) {
      store(&lanes.state[word][lane], load(&lanes.state[word][lane]) ^ v[word] ^ v[8 + word]);
    }
  }
}

void compress_blocks(BlakeLanes& lanes, bool is_first) { compress_lanes<false>(lanes, is_first); }
void digest_short_messages(BlakeLanes& lanes) { compress_lanes<true>(lanes, true); }

}  // namespace

const BlakeKernels BlakeKernels::METRICORE_LEVEL = {compress_blocks, digest_short_messages};

}  // namespace metricore
