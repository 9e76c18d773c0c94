#pragma once

#include "metricore/columns/texts.hpp"

namespace metricore {

/// Writes the two halves of the 128-bit BLAKE2b digest of `prefix` and each string. With `as_hex`,
/// a string is spelled with two hexadecimal digits for each byte.
void digest_texts(const Texts& texts, std::string_view prefix, bool as_hex, std::uint64_t* low,
                  std::uint64_t* high);

}  // namespace metricore
