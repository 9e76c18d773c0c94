#pragma once

// The logarithm of y / m, with the parts from which a deviance can be had without cancellation.

#include "metricore/simd/log_ratio.hpp"

namespace metricore::simd {
namespace {

/// y / m as 2^octaves (1 + s) / (1 - s). Finding those two, and using them, belong in separate
/// loops: together they are so long a chain of dependent steps that the CPU cannot overlap the
/// rows.
struct Quotient {
  /// Zero where y is near m, and there s = (y - m) / (y + m). Elsewhere |log| is at least 0.28.
  Doubles octaves;
  Doubles s;

  /// For y and m from 2^-1021 to 2^1022. `residual` is y - m, and may be more exact than they are.
  static Quotient of_ordinary(Doubles y, Doubles m, Doubles residual) {
    // The bits of a double are roughly its logarithm, so this brings m within 2/3 to 3/2 of y.
    const DoubleBits shift =
        (as<std::uint64_t>(y) - as<std::uint64_t>(m) + (1ull << 51)) & 0xfffull << 52;
    const Doubles scaled = as<double>(as<std::uint64_t>(m) + shift);
    return {as<double>(shift >> 52 ^ 0x4330000000000800) - (0x1p52 + 0x800),
            (shift == 0 ? residual : y - scaled) / (y + scaled)};
  }

  /// For any that are positive and finite.
  static Quotient of_any(Doubles y, Doubles m, Doubles residual) {
    const Doubles size = log_ratio(abs(residual), y > 0.0 ? min(y, m) : m);
    const Doubles excess = residual / m;
    return {size < 0.28 ? Doubles{} : (residual < 0.0 ? -size : size) * (1 / kLn2),
            size < 0.28 ? excess / (2.0 + excess) : Doubles{}};
  }

  /// As `atanh_tail`, for |s| <= 0.2.
  Doubles tail() const {
    static constexpr double c[] = {0.6666666666666694,  0.39999999999335556, 0.2857142883604555,
                                   0.22222182776674482, 0.18184610246294064, 0.15283703752403147,
                                   0.1511848710872457};
    const Doubles square = s * s;
    return square * polynomial<7>(square, c);
  }

  Doubles log() const { return octaves * kLn2 + s * (2.0 + tail()); }
};

/// Those of some rows, between the two loops.
template <Count rows>
struct Quotients {
  alignas(kBytes) double octaves[rows], s[rows];

  void set(Count row, Quotient quotient) {
    store(octaves + row, quotient.octaves);
    store(s + row, quotient.s);
  }

  Quotient get(Count row) const { return {load(octaves + row), load(s + row)}; }
};

}  // namespace
}  // namespace metricore::simd
