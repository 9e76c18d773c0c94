#include "metricore/columns/number.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iomanip>
#include <sstream>

#include "metricore/runtime/system.hpp"

namespace metricore {
namespace {

/// Holds every 64-bit integer, and stands in for any whole double beyond them.
__int128 widen(double whole) { return static_cast<__int128>(std::clamp(whole, -0x1p65, 0x1p65)); }

bool less(double a, double b) { return a < b; }
bool less(std::integral auto a, std::integral auto b) { return __int128{a} < __int128{b}; }
bool less(std::integral auto a, double b) { return !std::isnan(b) && a < widen(std::ceil(b)); }
bool less(double a, std::integral auto b) { return !std::isnan(a) && widen(std::floor(a)) < b; }

std::string written(std::integral auto number) { return std::to_string(number); }

/// The shortest text that reads back as the same number. macOS 12 has no `to_chars` for that.
std::string written(double number) {
  const auto shortest = [number](std::ios::fmtflags notation) {
    for (int decimals = 0;; ++decimals) {
      std::ostringstream text;
      text.imbue(std::locale::classic());
      text.setf(notation);
      text << std::setprecision(decimals) << number;
      if (double read; os::parse_double(text.str(), read) && read == number) return text.str();
    }
  };
  if (std::isnan(number)) return "nan";
  const std::string fixed = shortest(std::ios::fixed), scientific = shortest(std::ios::scientific);
  return fixed.size() <= scientific.size() ? fixed : scientific;
}

}  // namespace

bool is_less(const Number& a, const Number& b) {
  return std::visit([](auto x, auto y) { return less(x, y); }, a, b);
}

std::string to_text(const Number& number) {
  return std::visit([](auto value) { return written(value); }, number);
}

}  // namespace metricore
