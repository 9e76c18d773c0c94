#include "metricore/primitives/label_keys.hpp"

#include <bit>
#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr LabelKey kSignBit = LabelKey{1} << 63;
constexpr std::size_t kMostKeys = std::size_t{1} << 28;

LabelKey key_of(double label) {
  const auto bits = std::bit_cast<LabelKey>(label + 0.0);  // Turns -0.0 into 0.0.
  return bits & kSignBit ? ~bits : bits | kSignBit;
}

}  // namespace

void read_keys(const Column& column, Count begin, Count count, LabelKey* keys) {
  if (!is_floating(column.type())) {
    const LabelKey flip = column.type() == ElementType::uint64 ? 0 : kSignBit;
    const LabelKey* labels = column.read(begin, count, keys);
    for (Count row = 0; row < count; ++row) keys[row] = labels[row] ^ flip;
    return;
  }
  double buffer[kBlockRows];
  const double* labels = column.read(begin, count, buffer);
  bool all_finite = true;
  for (Count row = 0; row < count; ++row) {
    all_finite &= std::isfinite(labels[row]);
    keys[row] = key_of(labels[row]);
  }
  if (all_finite) return;
  require_finite(column);
  fail_on_changed_input();
}

Number label_of(LabelKey key, ElementType type) {
  if (is_floating(type)) return std::bit_cast<double>(key & kSignBit ? key ^ kSignBit : ~key);
  if (type == ElementType::uint64) return key;
  return static_cast<std::int64_t>(key ^ kSignBit);
}

std::vector<LabelKey> distinct_keys(const Column& column) {
  const ThreadPool pool(column.size());
  std::vector<LabelIndex> seen(pool.size());
  pool.run_spans(column.size(), 16 * kBlockRows, [&](Count first, Count end, int worker) {
    LabelKey keys[kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      read_keys(column, begin, count, keys);
      for (Count row = 0; row < count; ++row) seen[worker].insert(keys[row]);
    }
  });
  for (int worker = 1; worker < pool.size(); ++worker) {
    for (const LabelKey key : seen[worker].keys()) seen[0].insert(key);
  }
  std::vector<LabelKey> keys = seen[0].keys();
  std::ranges::sort(keys);
  return keys;
}

void LabelIndex::add(LabelKey key) {
  if (keys_.size() == kMostKeys) fail("A column may hold ", kMostKeys, " distinct labels at most.");
  slots_[slot_of(key)] = {key, static_cast<Code>(keys_.size())};
  keys_.push_back(key);
  // A collision costs a mispredicted branch, so a table that fits the cache is kept nearly empty.
  const std::size_t slots_per_key = slots_.size() < 32'768 ? 16 : 2;
  if (keys_.size() * slots_per_key <= slots_.size()) return;
  slots_.assign(2 * slots_.size(), Slot{});
  for (Code code = 0; code < std::ssize(keys_); ++code) {
    slots_[slot_of(keys_[code])] = {keys_[code], code};
  }
}

}  // namespace metricore
