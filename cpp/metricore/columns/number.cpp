#include "metricore/columns/number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>

namespace metricore {
namespace {

/// Holds every 64-bit integer, and stands in for any whole double beyond them.
__int128 widen(double whole) { return static_cast<__int128>(std::clamp(whole, -0x1p65, 0x1p65)); }

bool less(double a, double b) { return a < b; }
bool less(std::integral auto a, std::integral auto b) { return __int128{a} < __int128{b}; }
bool less(std::integral auto a, double b) { return !std::isnan(b) && a < widen(std::ceil(b)); }
bool less(double a, std::integral auto b) { return !std::isnan(a) && widen(std::floor(a)) < b; }

}  // namespace

bool is_less(const Number& a, const Number& b) {
  return std::visit([](auto x, auto y) { return less(x, y); }, a, b);
}

std::string to_text(const Number& number) {
  char text[32];
  const auto write = [&](auto value) { return std::to_chars(text, std::end(text), value).ptr; };
  return std::string(text, std::visit(write, number));
}

}  // namespace metricore
