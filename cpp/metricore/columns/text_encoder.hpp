#pragma once

// Codes for a column of strings: ids, labels and slices.
//
// Rows are taken in rounds. First, all threads look their rows up in one table, which nobody
// changes, and copy the strings that it lacks. Then one thread adds those, in the order of their
// rows. So no lock is needed, and the codes do not depend on the number of threads. Strings are
// always compared in full: the hash only says where to look.

#include "metricore/columns/texts.hpp"

namespace metricore {

/// Numbers distinct strings in the order of their first appearance, and keeps a copy of each.
class TextEncoder {
 public:
  TextEncoder();

  /// Writes a code for each of `count` rows. A later call goes on with the same numbering.
  void encode(const TextRows& rows, Count count, std::int32_t* codes);

  /// The string of each code.
  const Texts& distinct() const { return distinct_; }
  Texts finish() && { return std::move(distinct_); }

 private:
  struct Slot {
    std::uint32_t hash;  // Its high bits are those of the first slot to try.
    Texts::Place place;  // 0 in an empty slot.
  };
  struct Unknown;

  void look_up(const Text* texts, Count begin, Count count, std::int32_t* codes,
               Unknown& unknown) const;
  void add(const Unknown& unknown, std::int32_t* codes);
  Slot& slot_of(const Text& text, std::uint32_t hash) const;
  void resize(int bits);

  Texts distinct_;
  Scratch<Slot> slots_;
  int shift_ = 0;
  Count rows_seen_ = 0;
};

}  // namespace metricore
