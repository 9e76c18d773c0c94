#pragma once

// Which of up to 256 partitions a key belongs to: the same in every process and on every machine.

#include <cstdint>

#include "metricore/columns/column.hpp"

namespace metricore {

/// `keys` are 64-bit integers. Keys that share a partition at one `level` spread evenly at any
/// other.
void choose_partitions(const Column& keys, std::uint64_t level, int partitions,
                       std::uint8_t* partition_of_row);

}  // namespace metricore
