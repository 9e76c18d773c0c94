#pragma once

// A read may point into the caller's array, which another thread may write to at any time. So
// values that become addresses or counts, or that an ordering compares twice, are copied first and
// checked afterwards.

#include <algorithm>

#include "metricore/columns/column.hpp"

namespace metricore {

/// Returns `buffer`, holding the `values` that a read into it gave.
template <class T>
T* held_in(T* buffer, const T* values, Count count) {
  if (values != buffer) std::copy_n(values, count, buffer);
  return buffer;
}

/// As Column::read, but always into `buffer`.
template <class T>
T* read_copy(const Column& column, Count begin, Count count, T* buffer) {
  return held_in(buffer, column.read(begin, count, buffer), count);
}

}  // namespace metricore
