#include "metricore/files/word_search.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstring>
#include <limits>
#include <vector>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/files/text_positions.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::files {
namespace {

char lower_case(char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; }

bool is_letter_or_digit(char byte) {
  return (byte >= '0' && byte <= '9') || (lower_case(byte) >= 'a' && lower_case(byte) <= 'z');
}

bool starts_with_word(std::string_view text, std::string_view word) {
  if (!std::ranges::equal(text.substr(0, word.size()), word, {}, lower_case, lower_case)) {
    return false;
  }
  return text.size() == word.size() || !is_letter_or_digit(word.back()) ||
         !is_letter_or_digit(text[word.size()]);
}

/// Rules out nearly every place in a text by one look-up of its first bytes.
class PrefixFilter {
 public:
  explicit PrefixFilter(std::span<const std::string> words) {
    std::size_t length = kPrefixBytes;
    for (const std::string& word : words) length = std::min(length, word.size() + 1);
    std::memset(&mask_, 0xff, length);
    for (const std::string& word : words) {
      char prefix[kPrefixBytes] = {};
      word.copy(prefix, kPrefixBytes);
      slots_.set(slot_of(prefix));
      // The prefix of a shortest word includes the byte after it, which may be any.
      for (int next = 1; word.size() < length && next < 256; ++next) {
        prefix[word.size()] = static_cast<char>(next);
        slots_.set(slot_of(prefix));
      }
    }
  }

  bool may_start(std::string_view text) const {
    return text.size() < kPrefixBytes || slots_[slot_of(text.data())];
  }

 private:
  static constexpr std::size_t kPrefixBytes = 4, kSlotBits = 18;

  std::uint32_t slot_of(const char* bytes) const {
    std::uint32_t prefix;
    std::memcpy(&prefix, bytes, kPrefixBytes);
    return ((prefix | 0x20202020) & mask_) * 0x9e3779b1 >> (32 - kSlotBits);
  }

  std::uint32_t mask_ = 0;
  std::bitset<1 << kSlotBits> slots_;
};

}  // namespace

std::string lines_with_words(std::string_view text, std::span<const std::string> words) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max() ||
      std::ranges::any_of(words, &std::string::empty)) {
    fail("A search takes less than 4 GB of text, and no empty word.");
  }
  const Scratch<std::uint32_t> starts(std::ssize(text) + kPositionPadding);
  const std::uint32_t* const last =
      kernels<TextPositionKernels>().find_word_starts(text.data(), text.size(), starts.data());
  const PrefixFilter filter(words);
  std::array<std::vector<std::string_view>, 256> by_initial;
  const auto words_like = [&](std::string_view start) -> auto& {
    return by_initial[static_cast<unsigned char>(lower_case(start[0]))];
  };
  for (const std::string& word : words) words_like(word).push_back(word);

  std::string lines;
  std::size_t line_end = 0;
  for (const std::uint32_t start : std::span<const std::uint32_t>(starts.data(), last)) {
    const std::string_view rest(text.data() + start, text.size() - start);
    if (!filter.may_start(rest) || start < line_end) continue;
    const auto is_here = [&](std::string_view word) { return starts_with_word(rest, word); };
    if (std::ranges::none_of(words_like(rest), is_here)) continue;
    const std::size_t line_start = text.find_last_of("\r\n", start) + 1;
    line_end = std::min(text.find_first_of("\r\n", start), text.size());
    lines.append(text, line_start, line_end - line_start) += '\n';
  }
  return lines;
}

}  // namespace metricore::files
