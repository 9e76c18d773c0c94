#include "metricore/columns/text_rows.hpp"

#include <bit>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/read_ahead.hpp"

namespace metricore {
namespace {

[[gnu::always_inline]] inline void strip_padding(const char* data, Count size, const char* limit,
                                                 Text& text) {
  while (size > Count{Text::kHeadBytes} && Text::word_at(data + size - 8) == 0) size -= 8;
  text = Text::of(data, size, limit);
  if (size > Count{Text::kHeadBytes}) {
    text.size = size - std::countl_zero(Text::word_at(data + size - 8)) / 8;
  } else {
    const std::uint64_t is_long = text.head[1] != 0,
                        last = text.head[1] | (text.head[0] & (is_long - 1));
    text.size = 8 * is_long + (last != 0) + (std::bit_width(last | 1) - 1) / 8;
  }
}

/// Writes the low byte of each code point. False unless all are ASCII.
bool narrow_to_ascii(const char* __restrict code_points, Count count, char* __restrict out) {
  std::uint32_t all = 0;
  for (Count at = 0; at < count; ++at) {
    const auto point =
        static_cast<std::uint32_t>(Text::word_at<std::uint32_t>(code_points + 4 * at));
    all |= point;
    out[at] = static_cast<char>(point);
  }
  return all < 0x80;
}

template <class Unit>
char* write_utf8_of(const char* code_points, Count count, char* out) {
  for (Count at = 0; at < count; ++at) {
    const std::uint64_t point = Text::word_at<Unit>(code_points + at * sizeof(Unit));
    if (point < 0x80) {
      *out++ = static_cast<char>(point);
      continue;
    }
    if (point > 0x10ffff) fail("A string has the code point ", point, ", which is beyond Unicode.");
    int more = 1 + (point >= 0x800) + (point >= 0x10000);
    *out++ = static_cast<char>(0xff80 >> more | point >> 6 * more);
    while (more-- > 0) *out++ = static_cast<char>(0x80 | (point >> 6 * more & 0x3f));
  }
  return out;
}

}  // namespace

char* write_utf8(const char* code_points, Count count, int unit, char* out) {
  if (unit == 1) return write_utf8_of<std::uint8_t>(code_points, count, out);
  if (unit == 2) return write_utf8_of<std::uint16_t>(code_points, count, out);
  return write_utf8_of<std::uint32_t>(code_points, count, out);
}

TextRows padded_bytes(const char* data, Count stride, Count width) {
  return [=](Count begin, Count count, Text* texts, std::string&) {
    const char* const limit = data + (stride < 0 ? begin : begin + count - 1) * stride + width;
    for (Count row = 0; row < count; ++row) {
      strip_padding(data + (begin + row) * stride, width, limit, texts[row]);
    }
  };
}

TextRows padded_code_points(const char* data, Count stride, Count width) {
  return [=](Count begin, Count count, Text* texts, std::string& buffer) {
    constexpr Count kRowsAtOnce = 16;
    const Count room = 4 * width;
    buffer.resize(count * room + Text::kHeadBytes);
    const char* const limit = buffer.data() + buffer.size();
    const Count step = stride == room ? kRowsAtOnce : 1;
    bool is_ascii = true;
    for (Count row = 0; row < count && is_ascii; row += step) {
      const char* const first = data + (begin + row) * stride;
      for (Count byte = 0; byte < step * room; byte += 64) read_ahead(first, count * stride + byte);
      is_ascii = narrow_to_ascii(first, std::min(step, count - row) * width, &buffer[row * width]);
    }
    for (Count row = 0; row < count; ++row) {
      char* const text = &buffer[row * (is_ascii ? width : room)];
      const Count size =
          is_ascii ? width : write_utf8(data + (begin + row) * stride, width, 4, text) - text;
      strip_padding(text, size, limit, texts[row]);
    }
  };
}

}  // namespace metricore
