#pragma once

#include <span>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Of all codes, only an Arrow dictionary's come from outside unchecked.
[[noreturn]] inline void fail_on_missing_entry(Count code) {
  fail("An Arrow dictionary has no entry ", code, ", which one of its rows names.");
}

/// Writes `table[code]` for each row of a column of integers. Throws on a code outside the table.
template <class T>
void look_up(std::span<const T> table, const Column& codes, T* out) {
  const auto read_as = [&]<class Code>(Code) {
    for_each_block(codes.size(), [&](Count begin, Count count) {
      Code buffer[kBlockRows];
      const Code* const block = codes.read(begin, count, buffer);
      for (Count row = 0; row < count; ++row) {
        const auto code = static_cast<std::size_t>(block[row]);
        if (code >= table.size()) fail_on_missing_entry(block[row]);
        out[begin + row] = table[code];
      }
    });
  };
  codes.type() == ElementType::int32 ? read_as(std::int32_t{}) : read_as(Count{});
}

}  // namespace metricore
