#include "metricore/primitives/read_once.hpp"

#include <atomic>

#include "metricore/kernels/common/read_once.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

std::uint8_t read_once(std::span<const std::uint8_t> bytes) {
  constexpr Count kTaskBytes = 512 << 10;
  const auto size = static_cast<Count>(bytes.size());
  std::atomic<std::uint8_t> folded = 0;
  ThreadPool(size, kTaskBytes).run_spans(size, kTaskBytes, [&](Count begin, Count end, int) {
    folded ^= kernels<ReadOnceKernels>().fold(bytes.data() + begin, end - begin);
  });
  return folded;
}

}  // namespace metricore
