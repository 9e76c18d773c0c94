#pragma once

namespace metricore {

/// While one lives, this thread does not poll for Ctrl-C. A poll runs the host's code, which could
/// free the objects that a loop is reading.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace metricore
