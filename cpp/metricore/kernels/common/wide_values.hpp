#pragma once

namespace metricore {

/// Numbers as doubles. 64-bit integers may need more: a value is then `rounded + remainders`.
struct WideValues {
  const double* rounded;
  const double* remainders = nullptr;
};

/// One such number.
struct WideNumber {
  double rounded = 0;
  double remainder = 0;
};

}  // namespace metricore
