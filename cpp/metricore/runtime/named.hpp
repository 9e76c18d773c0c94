#pragma once

#include <string_view>

namespace metricore {

/// A row of the table that stands beside an enum, and gives Python's name for each value.
template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

}  // namespace metricore
