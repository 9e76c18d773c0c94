// Each helper that has a form of its own on some architecture, against a loop over the lanes. The
// vectors have the width that this file is compiled for.

#include <bit>

#include "metricore/simd/bit_counts.hpp"
#include "metricore/simd/mask_bits.hpp"
#include "support.hpp"

namespace metricore::simd {
namespace {

using std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t;

constexpr uint64_t low_bits(int count) { return ~uint64_t{0} >> (64 - count); }

/// Calls `check(bits)` with every pattern of up to 16 bits. A longer word gets each of those in
/// every quarter, with other bits around it.
template <class Check>
void for_each_pattern(int count, Check check) {
  for (uint64_t bits = 0; bits <= low_bits(min(count, 16)); ++bits) {
    check(bits);
    if (count > 16) check(bits * 0x9e3779b97f4a7c15 & low_bits(count));
    for (int shift = 16; shift < count; shift += 16) check(bits << shift);
  }
  check(low_bits(count));
}

/// 1 in the lanes whose bit is set, and -1 in the others.
template <class T, int lanes = kLanes<T>>
Vector<T, lanes> signs_of(uint64_t bits) {
  Vector<T, lanes> signs{};
  for (int lane = 0; lane < lanes; ++lane) signs[lane] = bits >> lane & 1 ? 1 : -1;
  return signs;
}

template <class T>
auto mask_of(uint64_t bits) {
  return signs_of<T>(bits) > 0;
}

TEST_CASE_TEMPLATE("a mask has a bit for each lane", T, int8_t, int32_t, int64_t, float, double) {
  for_each_pattern(kLanes<T>, [](uint64_t bits) {
    REQUIRE_EQ(to_bits(mask_of<T>(bits)), bits);
    REQUIRE_EQ(any(mask_of<T>(bits)), bits != 0);
  });
}

TEST_CASE_TEMPLATE("masks combine as their bits do", T, int8_t, int32_t, double) {
  for_each_pattern(kLanes<T>, [](uint64_t a) {
    // Between them, these meet each lane of `a` with each pair of bits.
    for (const uint64_t b : {0x3333333333333333u, 0xccccccccccccccccu}) {
      for (const uint64_t c : {0x5555555555555555u, 0xaaaaaaaaaaaaaaaau}) {
        const auto first = mask_of<T>(a), second = mask_of<T>(b), third = mask_of<T>(c);
        REQUIRE_EQ(bits_in_all(first, second, third), a & b & c);
        REQUIRE_EQ(bits_in_any(first, second, third), (a | b | c) & low_bits(kLanes<T>));
      }
    }
  });
}

TEST_CASE_TEMPLATE("bits come from a comparison, and go back to a mask", T, int32_t, int64_t) {
  for_each_pattern(kLanes<T>, [](uint64_t bits) {
    REQUIRE_EQ(greater_bits(signs_of<T>(bits), splat<T>(-1)), bits);
    const auto mask = from_bits<std::make_unsigned_t<T>>(bits | ~low_bits(kLanes<T>));
    for (int lane = 0; lane < kLanes<T>; ++lane) REQUIRE_EQ(mask[lane], -T(bits >> lane & 1));
  });
}

TEST_CASE_TEMPLATE("the masks of 64 values make a word", T, int8_t, int32_t, int64_t) {
  const auto word_of = [](uint64_t bits, int count) {
    MaskBits<T> word;
    for (int at = 0; at < count; at += kLanes<T>) word.set(at, mask_of<T>(bits >> at));
    return word.word();
  };
  for_each_pattern(64, [&](uint64_t bits) { REQUIRE_EQ(word_of(bits, 64), bits); });
  for (int count = kLanes<T>; count <= 64; count += kLanes<T>) {
    REQUIRE_EQ(word_of(~uint64_t{0}, count), low_bits(count));
  }
  MaskBits<T> either;
  either.set(0, mask_of<T>(1), mask_of<T>(2));
  CHECK_EQ(either.word(), 3);
}

TEST_CASE_TEMPLATE("the comparisons of 8 values make a byte", T, int32_t, int64_t) {
  constexpr int lanes = kLanes<T> < 8 ? kLanes<T> : 8;
  for_each_pattern(8, [](uint64_t bits) {
    MaskBits<T, 8> byte;
    for (int at = 0; at < 8; at += lanes) {
      byte.set_greater(at, signs_of<T, lanes>(bits >> at), splat<T, lanes>(-1));
    }
    REQUIRE_EQ(byte.word(), bits);
  });
}

TEST_CASE_TEMPLATE("chosen lanes are stored in their order", T, uint32_t, uint64_t) {
  const Vector<T> values = as<T>(lane_numbers<std::uint8_t>());  // No two bytes are the same.
  for_each_pattern(kLanes<T>, [&](uint64_t bits) {
    std::vector<T> expected;
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      if (bits >> lane & 1) expected.push_back(values[lane]);
    }
    for (const uint64_t ignored : {uint64_t{0}, ~low_bits(kLanes<T>)}) {
      std::vector<T> out(kLanes<T>);
      T* const end = store_chosen(out.data(), values, bits | ignored);
      REQUIRE_UNARY(std::vector<T>(out.data(), end) == expected);
    }
  });
}

TEST_CASE("the bits of each part are counted") {
  for_each_pattern(16, [](uint64_t bits) {
    const auto parts = lane_numbers<uint16_t>() * 12345 + static_cast<uint16_t>(bits);
    const auto in_quarters = as<uint16_t>(count_in_quarters(as<uint64_t>(parts)));
    const auto in_low_halves = count_low_bits(as<uint32_t>(parts) & 0xffff);
    for (int part = 0; part < kLanes<uint16_t>; ++part) {
      const int expected = std::popcount(uint16_t{parts[part]});
      REQUIRE_EQ(int{in_quarters[part]}, expected);
      if (part % 2 == 0) REQUIRE_EQ(static_cast<int>(in_low_halves[part / 2]), expected);
    }
  });
}

TEST_CASE("narrow integers are widened with their values") {
  const auto halves = tests::Random().below<uint16_t>(kLanes<uint32_t>, 1 << 16);
  const auto words = tests::Random().between<int32_t>(kLanes<int64_t>, INT32_MIN, INT32_MAX);
  for (int at = 0; at < kLanes<uint32_t>; ++at)
    CHECK_EQ(load_widened(halves.data())[at], halves[at]);
  for (int at = 0; at < kLanes<int64_t>; ++at) CHECK_EQ(load_widened(words.data())[at], words[at]);
}

TEST_CASE("the first lanes are loaded, and the rest are zero") {
  for (int count = 0; count < kLanes<double>; ++count) {
    const auto values = tests::Random().between(count, 1, 2);
    const Vector<double> loaded = load_first(values.data(), count);
    for (int at = 0; at < kLanes<double>; ++at) CHECK_EQ(loaded[at], at < count ? values[at] : 0);
  }
}

// NEON's own minimum and maximum treat these in other ways than x86's.
TEST_CASE("min and max keep their first operand among zeros and NaN") {
  const auto bits_of = [](double value) { return std::bit_cast<uint64_t>(value); };
  for (const double a : {0.0, -0.0, std::nan("")}) {
    for (const double b : {0.0, -0.0, std::nan("")}) {
      CHECK_EQ(bits_of(min(splat(a), splat(b))[0]), bits_of(a));
      CHECK_EQ(bits_of(max(splat(a), splat(b))[0]), bits_of(a));
    }
  }
}

}  // namespace
}  // namespace metricore::simd
