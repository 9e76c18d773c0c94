#pragma once

// BLAKE2b (RFC 7693) without a key, for a digest of 16 bytes, with a message in each lane.

#include <cstdint>

namespace metricore {

inline constexpr int kBlakeLanes = 32, kBlakeBlockBytes = 128;

struct alignas(64) BlakeLanes {
  /// After a message's last block, the first two words are its digest.
  std::uint64_t state[8][kBlakeLanes];
  /// The next block, padded with zeros.
  std::uint64_t block[16][kBlakeLanes];
  /// The length of the message up to the end of that block.
  std::uint64_t bytes[kBlakeLanes];
  /// All ones if the message ends there, and otherwise zero.
  std::uint64_t is_last[kBlakeLanes];
};

struct BlakeKernels {
  /// Takes in the blocks. With the first, it starts the states afresh.
  void (*compress)(BlakeLanes& lanes, bool is_first);
  /// For messages within the first three words of one block. It reads no other words, nor
  /// `is_last`.
  void (*digest_short)(BlakeLanes& lanes);

  static const BlakeKernels baseline, avx2, avx512;
};

}  // namespace metricore
