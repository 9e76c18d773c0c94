#pragma once

// Which of up to 256 piles a key belongs to: the same in every process and on every machine.

#include <cstdint>

#include "metricore/columns/column.hpp"

namespace metricore {

/// `keys` are 64-bit integers. Keys that share a pile at one `level` spread evenly at any other.
void choose_piles(const Column& keys, std::uint64_t level, int piles, std::uint8_t* pile_of_row);

}  // namespace metricore
