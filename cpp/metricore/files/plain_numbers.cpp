#include "metricore/files/plain_numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string>

#include "metricore/runtime/counts.hpp"
#include "metricore/runtime/system.hpp"

namespace metricore::files {
namespace {

constexpr int kWordBytes = 8;
constexpr int kMostDigits = 3 * kWordBytes;  // In one run.
constexpr int kSafeDigits = 18;              // Any number of that many fits in 63 bits.
constexpr int kExactPowersOfTen = 22;        // In a double.

template <class T, int highest>
constexpr std::array<T, highest + 1> powers_of(T base) {
  std::array<T, highest + 1> powers = {1};
  for (int power = 1; power <= highest; ++power) powers[power] = powers[power - 1] * base;
  return powers;
}

constexpr auto kTens = powers_of<std::uint64_t, kSafeDigits>(10);
constexpr auto kExactTens = powers_of<double, kExactPowersOfTen>(10);
constexpr auto kFives = powers_of<std::uint64_t, kMostDigits>(5);

/// The kMostDigits bytes from place `n` on are a mask of their last `n`.
constexpr auto kLastBytes = [] {
  std::array<char, 2 * kMostDigits> bytes = {};
  std::fill(bytes.begin() + kMostDigits, bytes.end(), static_cast<char>(0xff));
  return bytes;
}();

inline std::uint64_t word_before(const char* end) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word;
  std::memcpy(&word, end - kWordBytes, kWordBytes);
  return word;
}

/// Reads up to kMostDigits, and may touch that many bytes before `end`. False if one is no digit,
/// or they do not fit in 64 bits.
///
/// It takes eight at a time from the end, with no branch between the lengths that floats have.
[[gnu::always_inline]] inline bool read_digits(const char* end, Count count,
                                               std::uint64_t& number) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101, kEightDigits = 100'000'000;
  std::uint64_t others = 0;
  const auto eight_digits = [&](int back) {
    const std::uint64_t own = word_before(kLastBytes.data() + count + kMostDigits - back);
    std::uint64_t word = (word_before(end - back) ^ '0' * kEachByte) & own;
    others |= (word + (0x80 - 10) * kEachByte) | word;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffff;
    return word * (10'000 * 0x100000000 + 1) >> 32;
  };
  number = eight_digits(kWordBytes) * kEightDigits + eight_digits(0);
  if (count >= 2 * kWordBytes) {
    const std::uint64_t highest = eight_digits(2 * kWordBytes);
    if (highest >= UINT64_MAX / (kEightDigits * kEightDigits)) return false;
    number += highest * kEightDigits * kEightDigits;
  }
  return (others & 0x80 * kEachByte) == 0;
}

/// `number / 10^decimals`, correctly rounded.
inline double scaled_down(std::uint64_t number, int decimals) {
  if (number >> 53 == 0 && decimals <= kExactPowersOfTen) {
    return static_cast<std::int64_t>(number) / kExactTens[decimals];  // Both are exact.
  }
  if (number == 0) return 0;
  // The quotient has 62 or 63 bits. Its last one is set for any remainder, so it rounds as the
  // exact quotient would.
  const int up = std::countl_zero(number), divisor_up = std::countl_zero(kFives[decimals]);
  const WideCount dividend = WideCount{number << up} << 62;
  const std::uint64_t divisor = kFives[decimals] << divisor_up, quotient = dividend / divisor;
  const auto bits =
      static_cast<std::int64_t>(quotient | (WideCount{quotient} * divisor != dividend));
  const int exponent = divisor_up - up - 62 - decimals;
  return bits * std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

[[gnu::noinline]] bool read_any_decimal(std::string_view cell, char mark, double& value) {
  if (mark == '.') return os::parse_double(cell, value);
  std::string text(cell);
  std::ranges::replace(text, mark, '.');
  return cell.find('.') == cell.npos && os::parse_double(text, value);
}

inline bool read_decimal(std::string_view cell, char mark, double& value) {
  const bool is_negative = cell[0] == '-';
  const char *const first = cell.data() + is_negative, *const end = cell.data() + cell.size();
  const char* point = first;
  std::uint64_t whole = 0, fraction = 0;
  for (; point < end && *point >= '0' && *point <= '9'; ++point)
    whole = 10 * whole + (*point - '0');
  const Count digits = point - first, decimals = std::max<Count>(end - point - 1, 0);
  if (digits == 0 || digits > kSafeDigits || (point < end && *point != mark) ||
      decimals > (whole == 0 ? kMostDigits : kSafeDigits - digits) ||
      !read_digits(end, decimals, fraction)) {
    return read_any_decimal(cell, mark, value);
  }
  const std::uint64_t number = whole * kTens[std::min<Count>(decimals, kSafeDigits)] + fraction;
  const auto size = std::bit_cast<std::uint64_t>(scaled_down(number, decimals));
  value = std::bit_cast<double>(size | std::uint64_t{is_negative} << 63);
  return true;
}

inline bool read_integer(std::string_view cell, std::int64_t& value) {
  if (cell.size() == 1) {
    value = cell[0] - '0';
    return value >= 0 && value <= 9;
  }
  const bool is_negative = cell[0] == '-';
  const Count digits = std::ssize(cell) - is_negative;
  if (cell[is_negative] == '0') return false;
  if (digits > kSafeDigits) {
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return error == std::errc{} && end == cell.data() + cell.size();
  }
  std::uint64_t number;
  if (!read_digits(cell.data() + cell.size(), digits, number)) return false;
  value = is_negative ? -number : number;
  return true;
}

/// `read(cell, value)` gets a cell that is not empty, and may touch kMostDigits bytes before it.
template <class T, class Read>
bool read_each(TextCells cells, T* values, const Read& read) {
  std::string padded(kMostDigits, ' ');
  for (std::size_t row = 0; row + 1 < cells.offsets.size(); ++row) {
    const std::size_t start = cells.offsets[row], end = cells.offsets[row + 1];
    if (start > end || end > cells.bytes.size()) return false;
    std::string_view cell(cells.bytes.data() + start, end - start);
    if (cell.empty()) {
      values[row] = 0;
      continue;
    }
    if (start < kMostDigits) cell = padded.replace(kMostDigits, padded.npos, cell);
    while (cell.front() == ' ' && cell.size() > 1) cell.remove_prefix(1);
    while (cell.back() == ' ' && cell.size() > 1) cell.remove_suffix(1);
    if (!read(cell, values[row])) return false;
  }
  return true;
}

}  // namespace

bool read_integers(TextCells cells, std::int64_t* values) {
  return read_each(cells, values, [](std::string_view cell, std::int64_t& value) {
    return read_integer(cell, value);
  });
}

bool read_decimals(TextCells cells, char mark, double* values) {
  return read_each(cells, values, [mark](std::string_view cell, double& value) {
    return read_decimal(cell, mark, value);
  });
}

bool read_decimal_in(std::string_view text, std::string_view cell, double& value) {
  const bool may_look_back = !cell.empty() && cell.data() - text.data() >= kMostDigits;
  return may_look_back ? read_decimal(cell, '.', value) : os::parse_double(cell, value);
}

}  // namespace metricore::files
