#include "metricore/kernels/common/read_once.hpp"

#include "metricore/simd/vectors.hpp"

namespace metricore {
namespace {

using namespace simd;

std::uint8_t fold_bytes(const std::uint8_t* bytes, Count count) {
  // One core draws more from memory through several streams than through one.
  constexpr int kStreams = 4;
  const Count stream_bytes = count / (kStreams * kBytes) * kBytes;
  Vector<std::uint8_t> folded{};
  for (Count offset = 0; offset < stream_bytes; offset += kBytes) {
    for (int stream = 0; stream < kStreams; ++stream) {
      folded ^= load(bytes + stream * stream_bytes + offset);
    }
  }
  std::uint8_t result = fold_lanes(folded, [](auto a, auto b) { return a ^ b; });
  for (Count offset = kStreams * stream_bytes; offset < count; ++offset) result ^= bytes[offset];
  return result;
}

}  // namespace

const ReadOnceKernels ReadOnceKernels::METRICORE_LEVEL = {fold_bytes};

}  // namespace metricore
