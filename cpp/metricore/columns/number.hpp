#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace metricore {

/// One value of any column, held without rounding.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// a < b in exact arithmetic, whatever their types. False if either is NaN.
bool is_less(const Number& a, const Number& b);

/// The shortest text that reads back as the same value.
std::string to_text(const Number& number);

}  // namespace metricore
