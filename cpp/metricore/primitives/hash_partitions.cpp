#include "metricore/primitives/hash_partitions.hpp"

#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// The high half of SplitMix64's output, with the level as the position in its stream.
std::uint64_t partition_hash(std::uint64_t key, std::uint64_t level) {
  key += (level + 1) * 0x9e3779b97f4a7c15;
  key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
  key = (key ^ key >> 27) * 0x94d049bb133111eb;
  return key >> 32;
}

}  // namespace

void choose_partitions(const Column& keys, std::uint64_t level, int partitions,
                       std::uint8_t* partition_of_row) {
  ThreadPool(keys.size()).run_spans(keys.size(), 32 * kBlockRows, [&](Count begin, Count end, int) {
    std::uint64_t buffer[kBlockRows];
    for (; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      const std::uint64_t* const block = keys.read(begin, count, buffer);
      std::transform(block, block + count, partition_of_row + begin, [=](std::uint64_t key) {
        return static_cast<std::uint8_t>(partition_hash(key, level) * partitions >> 32);
      });
    }
  });
}

}  // namespace metricore
