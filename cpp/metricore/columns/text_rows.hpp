#pragma once

// A column of strings in any layout, read a block at a time as UTF-8 or as plain bytes.

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// One string. Most fit in its two words, and are hashed and compared without a branch on length.
struct Text {
  static constexpr std::size_t kHeadBytes = 16;

  std::uint64_t head[2];  // The first bytes, and then zeros.
  const char* data;       // All of the bytes, if there are more than the head holds.
  std::size_t size;

  /// For a string that is followed by other readable bytes, up to `limit`.
  static Text of(const char* data, std::size_t size, const char* limit) {
    if (limit - data < std::ptrdiff_t{kHeadBytes}) return of({data, size});
    static constexpr auto kMask = [] {
      std::array<char, 2 * kHeadBytes> mask = {};
      for (std::size_t byte = 0; byte < kHeadBytes; ++byte) mask[byte] = static_cast<char>(0xff);
      return mask;
    }();
    const char* const mask = &kMask[size < kHeadBytes ? kHeadBytes - size : 0];
    return {{word_at(data) & word_at(mask), word_at(data + 8) & word_at(mask + 8)}, data, size};
  }

  /// Reads overlapping words rather than a tail of bytes, so that short strings take no loop.
  static Text of(std::string_view text) {
    const char* const data = text.data();
    const std::size_t size = text.size();
    if (size > 8) {
      const std::size_t end = size < kHeadBytes ? size : kHeadBytes;
      return {{word_at(data), word_at(data + end - 8) >> 8 * (kHeadBytes - end)}, data, size};
    }
    if (size >= 4) {
      const std::uint64_t last = word_at<std::uint32_t>(data + size - 4) << 8 * (size - 4);
      return {{word_at<std::uint32_t>(data) | last, 0}, data, size};
    }
    const auto byte = [data](std::size_t at) { return word_at<std::uint8_t>(data + at) << 8 * at; };
    return {{size == 0 ? 0 : byte(0) | byte(size / 2) | byte(size - 1), 0}, data, size};
  }

  /// Eight bytes from `8 * number` on, with zeros for those beyond the end.
  std::uint64_t word(std::size_t number) const {
    if (number < 2) return head[number];
    const std::size_t at = 8 * number;
    if (at + 8 <= size) return word_at(data + at);
    return at < size ? word_at(data + size - 8) >> 8 * (at + 8 - size) : 0;
  }

  /// Only for tables that go on to compare the strings.
  std::uint64_t hash() const {
    const auto mix = [](std::uint64_t a, std::uint64_t b) {
      const WideCount product = WideCount{a ^ 0x2d358dccaa6c78a5} * (b ^ 0x8bb84b93962eacc9);
      return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    };
    std::uint64_t state = mix(head[0], head[1]);
    for (std::size_t at = kHeadBytes; at < size; at += 16) {
      const char* const words = data + (at + 16 < size ? at : size - 16);
      state = mix(word_at(words), word_at(words + 8) ^ state);
    }
    return (state + size) * 0x9e3779b97f4a7c15;
  }

  template <class Word = std::uint64_t>
  static std::uint64_t word_at(const char* address) {
    Word word;
    std::memcpy(&word, address, sizeof word);
    return word;
  }
};

inline constexpr Count kTextBlockRows = 256;

/// Writes `count` rows from `begin`, at most kTextBlockRows, to `texts`. They may point into
/// `buffer`, which is its own to use. Several threads call it at once.
using TextRows = std::function<void(Count begin, Count count, Text* texts, std::string& buffer)>;

/// NumPy's strings: `width` bytes or code points each, of which zeros at the end do not count.
TextRows padded_bytes(const char* data, Count stride, Count width);
TextRows padded_code_points(const char* data, Count stride, Count width);

/// Writes up to four bytes for each code point, which has `unit` bytes, and returns their end.
/// Lone surrogates are written like any other code point.
char* write_utf8(const char* code_points, Count count, int unit, char* out);

}  // namespace metricore
