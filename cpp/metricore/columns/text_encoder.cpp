#include "metricore/columns/text_encoder.hpp"

#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

template <class Word>
std::uint64_t word_at(const char* address) {
  Word word;
  std::memcpy(&word, address, sizeof word);
  return word;
}

std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  const WideCount product = WideCount{state ^ word} * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// Reads overlapping words rather than a tail of bytes, so short labels take no loop.
std::uint64_t hash_of(std::string_view text) {
  const char* const first = text.data();
  const std::size_t size = text.size();
  std::uint64_t state = mix(0x2545f4914f6cdd1d, size);
  if (size >= 8) {
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      state = mix(state, word_at<std::uint64_t>(first + at));
    }
    return mix(state, word_at<std::uint64_t>(first + size - 8));
  }
  if (size >= 4) {
    return mix(state,
               word_at<std::uint32_t>(first) << 32 | word_at<std::uint32_t>(first + size - 4));
  }
  if (size == 0) return state;
  const auto byte = [first](std::size_t at) { return word_at<std::uint8_t>(first + at); };
  return mix(state, byte(0) << 16 | byte(size / 2) << 8 | byte(size - 1));
}

}  // namespace

std::int32_t TextEncoder::encode(std::string_view text) {
  const std::uint64_t hash = hash_of(text);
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

void TextEncoder::encode_all(Count rows, std::int32_t* codes,
                             const std::function<void(TextEncoder&, Count, Count)>& encode_rows) {
  // Each part's distinct strings are encoded a second time, so the parts are few and long.
  constexpr Count kLeastPartRows = 131'072, kMostParts = 8;
  const ThreadPool pool(rows, std::max(kLeastPartRows, rows / kMostParts));
  if (pool.size() == 1) return encode_rows(*this, 0, rows);
  struct alignas(64) Part : TextEncoder {};
  std::vector<Part> parts(pool.size());
  const Count step = ceil_div(rows, pool.size());
  pool.run_spans(rows, step, [&](Count begin, Count end, int) {
    encode_rows(begin == 0 ? *this : parts[begin / step], begin, end);
  });
  std::vector<std::vector<std::int32_t>> new_codes(pool.size());
  for (int part = 1; part < pool.size(); ++part) {
    for (const std::string_view text : parts[part].distinct())
      new_codes[part].push_back(encode(text));
  }
  pool.run_spans(rows, step, [&](Count begin, Count end, int) {
    const std::vector<std::int32_t>& table = new_codes[begin / step];
    if (table.empty()) return;
    for (Count row = begin; row < end; ++row) codes[row] = table[codes[row]];
  });
}

void TextEncoder::restart(std::size_t expected) {
  slots_.assign(std::bit_ceil(4 * expected + 4), Slot{});
  distinct_.clear();
}

void TextEncoder::grow() {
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
