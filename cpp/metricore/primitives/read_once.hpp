#pragma once

#include <cstdint>
#include <span>

namespace metricore {

/// The exclusive or of all bytes, on all threads. The benchmarks time it as the speed of memory.
std::uint8_t read_once(std::span<const std::uint8_t> bytes);

}  // namespace metricore
