#pragma once

#include <span>
#include <vector>

#include "metricore/kernels/ordering/key_ranges.hpp"
#include "metricore/primitives/key_interval.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// Cuts the keys into consecutive ranges, none of which holds much of a sample unless it is a tie.
///
/// The keys fall into a few pieces, and a piece's ranges are equally wide, so that a vector of keys
/// finds its ranges without a table. Smooth scores are one piece. A gap, a large tie or a change of
/// scale, as where probabilities crowd towards 1, starts another. The sample never falls into one
/// range unless that range is a single key, so cutting again and again separates any keys.
template <class Key>
class RangeMap {
 public:
  static constexpr Count kFewestWantedRanges = 4, kMostWantedRanges = 1024;
  static constexpr Count kMostKeysPerCall = 1 << 18;
  static constexpr Count kSampledPerRange = 16;

  /// The fullest ranges hold about one in `wanted` of the sample, which is not empty. Others hold
  /// less, so there are a few times as many.
  RangeMap(std::vector<Key> sample, Count wanted);

  Count ranges() const { return std::ssize(lowest_); }

  /// Of a range that has keys.
  KeyInterval<Key> interval(Count range) const;

  /// The ranges that are one large tie each, and the share of the sample that they hold.
  const std::vector<Count>& large_ties() const { return large_ties_; }
  double tied_share() const { return tied_share_; }

  /// As `KeyRangeKernelsFor::assign`.
  void assign(const Key* keys, const std::uint64_t* bits, Count count, Slot* ranges) const;

  /// Keys, each with a number that moves with it.
  struct Rows {
    Key* keys;
    double* payloads;
  };

  /// Copies the padded `rows` to `out`, from slot `first` on, in order of range and otherwise as
  /// they came. Range r gets the slots from `borders[r]` up to `borders[r + 1]`.
  void scatter(Rows rows, Count count, Rows out, Slot first, Slot* borders,
               Scratch<Slot>& tickets) const;

 private:
  /// False if that takes too many pieces.
  bool fit_pieces(std::span<const Key> quantiles);
  void add_piece(KeyInterval<Key> covered, int shift, Key highest);

  std::vector<KeyPiece<Key>> pieces_;
  std::vector<Key> lowest_;  // Of each range.
  std::vector<Count> large_ties_;
  double tied_share_ = 0;
};

}  // namespace metricore
