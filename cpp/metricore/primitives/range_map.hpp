#pragma once

#include <span>
#include <vector>

#include "metricore/primitives/bin_layout.hpp"

namespace metricore {

/// Cuts the keys into consecutive ranges that hold about equal shares of a sample. A key finds its
/// range through a table of narrow cells. The sample never falls into one range unless that range
/// holds a single value, so cutting again and again separates any keys.
template <class Key>
class RangeMap {
 public:
  static constexpr Count kMostWantedRanges = 2048;
  static constexpr Count kMostKeysPerCall = 1 << 18;
  static constexpr Count kSampledPerRange = 16;

  /// Reorders the sample. Gives up to about twice the `wanted` ranges, which are 4 or more.
  RangeMap(std::span<Key> sample, Count wanted);

  Count ranges() const { return ranges_; }

  /// Rows, with or without weights.
  struct Rows {
    Key* keys;
    double* weights;
  };

  /// Copies the padded `rows` to `out`, from slot `first` on, in order of range and otherwise as
  /// they came. Range r gets the slots from `borders[r]` up to `borders[r + 1]`.
  void scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders,
               Scratch<Slot>& tickets) const;

 private:
  KeyBins<Key> cells_;
  std::vector<std::uint16_t> range_of_cell_;
  Count ranges_ = 0;
};

}  // namespace metricore
