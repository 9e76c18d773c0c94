#include "metricore/metrics/ranking/text_index.hpp"

#include <bit>
#include <limits>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/columns/text_rows.hpp"

namespace metricore {

std::int32_t TextIndex::encode(std::string_view text) {
  const std::uint64_t hash = Text::of(text).hash();
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].code >= 0; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && distinct_[slots_[at].code] == text) return slots_[at].code;
  }
  if (distinct_.size() == std::numeric_limits<std::int32_t>::max()) {
    fail("A column may hold at most ", distinct_.size(), " distinct strings.");
  }
  const auto code = static_cast<std::int32_t>(distinct_.size());
  distinct_.push_back(text);
  slots_[at] = {hash, code};
  if (4 * distinct_.size() > slots_.size()) grow();
  return code;
}

void TextIndex::restart(std::size_t expected) {
  slots_.assign(std::bit_ceil(4 * expected + 4), Slot{});
  distinct_.clear();
}

void TextIndex::grow() {
  const std::vector<Slot> filled = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot& slot : filled) {
    if (slot.code < 0) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].code >= 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace metricore
