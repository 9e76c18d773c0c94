#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "metricore/columns/text_rows.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// A list of strings in memory of its own. Each is an entry of whole words: its size and its
/// number, and then its bytes, padded with zeros to a `Text`'s head at least.
class Texts {
 public:
  /// Where an entry begins. None begins at 0.
  using Place = std::uint32_t;

  Count size() const { return std::ssize(places_); }

  std::string_view operator[](Count number) const {
    const std::uint64_t* const words = entry(places_[number]);
    return {reinterpret_cast<const char*>(words + 1), static_cast<std::uint32_t>(words[0])};
  }

  Text text(Count number) const {
    const std::uint64_t* const words = entry(places_[number]);
    return {{words[1], words[2]}, (*this)[number].data(), (*this)[number].size()};
  }

  Place append(const Text& text) {
    const Count length = 1 + ceil_div(std::max(text.size, Text::kHeadBytes), 8);
    if (end_ + length > words_.size() || text.size > UINT32_MAX) make_room(text.size, length);
    std::uint64_t* const words = &words_[end_];
    words[length - 1] = 0;
    words[0] = places_.size() << 32 | text.size;
    words[1] = text.head[0];
    words[2] = text.head[1];
    if (text.size > Text::kHeadBytes) {
      std::memcpy(words + 3, text.data + Text::kHeadBytes, text.size - Text::kHeadBytes);
    }
    return places_.emplace_back(std::exchange(end_, end_ + length));
  }

  void clear() { places_.clear(), end_ = 1; }

  Place last() const { return places_.back(); }
  const std::uint64_t* entry(Place place) const { return words_.data() + place; }
  std::int32_t number_at(Place place) const {
    return static_cast<std::int32_t>(words_[place] >> 32);
  }

  bool has_at(Place place, const Text& text) const {
    constexpr std::size_t kHead = Text::kHeadBytes;
    const std::uint64_t* const words = entry(place);
    const std::uint64_t size = static_cast<std::uint32_t>(words[0]);
    if ((size ^ text.size) | (words[1] ^ text.head[0]) | (words[2] ^ text.head[1])) return false;
    const char* const own = reinterpret_cast<const char*>(words + 1);
    std::uint64_t differences = 0;
    for (std::size_t at = kHead; at < size; at += 8) {
      const std::size_t start = std::min<std::size_t>(at, size - 8);
      differences |= Text::word_at(own + start) ^ Text::word_at(text.data + start);
    }
    return differences == 0;
  }

  /// Writes the numbers in the order of the strings' bytes, which is that of their code points.
  void write_order(std::int32_t* numbers) const;

 private:
  void make_room(std::size_t bytes, Count length);

  Scratch<std::uint64_t> words_;
  Count end_ = 1;
  std::vector<Place> places_;
};

}  // namespace metricore
