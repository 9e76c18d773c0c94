#pragma once

namespace metricore {

/// What a kernel noticed in a block of predictions. The caller decides which of it is a fault.
struct Findings {
  bool not_finite = false;
  bool not_probability = false;  // A value outside [0, 1].
  bool stray_label = false;
  bool unnormalized = false;  // A row of probabilities that does not add up to 1.
};

}  // namespace metricore
