#include <cstring>
#include <limits>
#include <string>

#include "metricore/columns/number.hpp"
#include "metricore/runtime/system.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

std::optional<double> parsed(std::string_view text) {
  double value;
  return os::parse_double(text, value) ? std::optional(value) : std::nullopt;
}

TEST_CASE("every system parses a double as the compiler does") {
  CHECK(parsed("0.1") == 0.1);
  CHECK(parsed("-.5E+3") == -500.0);
  CHECK(parsed("5.") == 5.0);
  CHECK(parsed("9007199254740993") == 9007199254740993.0);
  CHECK(parsed("9007199254740993.0000000001") == 9007199254740994.0);
  CHECK(parsed("1.7976931348623157e308") == 1.7976931348623157e308);
  CHECK(parsed("4.9e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(parsed("-Infinity") == -HUGE_VAL);
  CHECK(std::isnan(parsed("nan").value()));
  CHECK(parsed(std::string_view("12345", 2)) == 12.0);
}

TEST_CASE("every system refuses the same text") {
  for (const char* text :
       {"", " 1", "1 ", "+1", "0x10", "-0X1p3", "1e", "1,5", ".", "-", "1e400", "1e-400"}) {
    CAPTURE(text);
    CHECK_FALSE(parsed(text));
  }
  CHECK_FALSE(parsed(std::string_view("1\0002", 3)));
}

TEST_CASE("a number in a message is the shortest that reads back") {
  const std::pair<double, std::string> cases[] = {
      {0.1, "0.1"},          {0.1 + 0.2, "0.30000000000000004"},
      {-100, "-100"},        {1e5, "1e+05"},
      {0.001, "0.001"},      {5e-324, "5e-324"},
      {1e300, "1e+300"},     {-0.0, "-0"},
      {HUGE_VAL, "inf"},     {NAN, "nan"},
      {123456.5, "123456.5"}};
  for (const auto& [number, text] : cases) CHECK_EQ(to_text(number), text);
  CHECK_EQ(to_text(UINT64_MAX), "18446744073709551615");
}

TEST_CASE("fresh pages hold what is written to them") {
  const std::size_t size = os::kHugePage + 1;
  auto* const bytes = static_cast<char*>(os::map_pages(size));
  REQUIRE(bytes);
  std::memset(bytes, 7, size);
  CHECK_EQ(bytes[size - 1], 7);
  os::unmap_pages(bytes, size);
  CHECK_EQ(os::map_pages(SIZE_MAX / 4), nullptr);
}

}  // namespace
}  // namespace metricore::tests
