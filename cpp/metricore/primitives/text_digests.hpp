#pragma once

#include "metricore/columns/text_rows.hpp"

namespace metricore {

/// Writes the two halves of the 128-bit BLAKE2b digest of `prefix` and each of `count` strings. The
/// prefix has 1 to 7 bytes.
void digest_texts(const TextRows& rows, Count count, std::string_view prefix, std::uint64_t* low,
                  std::uint64_t* high);

}  // namespace metricore
