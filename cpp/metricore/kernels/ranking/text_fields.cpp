#include "metricore/kernels/ranking/text_fields.hpp"

#include "metricore/simd/mask_bits.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWindow = 64;

/// One bit for each byte of a window. Bytes past the end of the text count as line ends.
struct Window {
  std::uint64_t line_ends;
  std::uint64_t separators;

  Window(const char* text, const char* end, Separators by = Separators::blanks) {
    char last[kWindow];
    if (end - text < kWindow) {
      __builtin_memset(last, '\n', kWindow);
      __builtin_memcpy(last, text, end - text);
      text = last;
    }
    MaskBits<unsigned char, kWindow> is_line_end, is_separator;
    for (int first = 0; first < kWindow; first += kBytes) {
      const auto bytes = as<unsigned char>(load(text + first));
      is_line_end.set(first, bytes == '\n', bytes == '\r');
      is_separator.set(first, bytes <= static_cast<unsigned char>(by));
    }
    line_ends = is_line_end.word(), separators = is_separator.word();
  }
};

const char* find_end_of_line(const char* text, const char* end) {
  for (;; text += kWindow) {
    const std::uint64_t line_ends = Window(text, end).line_ends;
    if (line_ends != 0) return text + __builtin_ctzll(line_ends);
  }
}

const char* split_line_into_fields(const char* text, const char* end, Separators separators,
                                   LineFields& fields) {
  int found = 0;
  for (std::uint64_t carry = 0;; text += kWindow) {
    const Window window(text, end, separators);
    const std::uint64_t in_line = (window.line_ends & -window.line_ends) - 1;
    const std::uint64_t in_field = ~window.separators & in_line;
    std::uint64_t borders = in_field ^ (in_field << 1 | carry);
    for (; borders != 0 && found < 2 * kMostFields; borders &= borders - 1) {
      fields.borders[found++] = text + __builtin_ctzll(borders);
    }
    fields.count = found / 2;
    if (window.line_ends != 0) return text + __builtin_ctzll(window.line_ends);
    carry = in_field >> (kWindow - 1);
  }
}

}  // namespace

const TextFieldKernels TextFieldKernels::METRICORE_LEVEL = {find_end_of_line,
                                                            split_line_into_fields};

}  // namespace metricore
