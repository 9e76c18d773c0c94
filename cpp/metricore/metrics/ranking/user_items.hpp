#pragma once

// The items that are relevant to each user, or excluded for them.

#include <span>

#include "metricore/columns/column.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::ranking {

/// Compressed rows, one for each user. An item whose value is zero counts as not listed.
struct ItemRows {
  Column starts;
  Column items;
  Column values;
};

/// One user's row, as a copy that no other thread can write to.
struct UserItems {
  std::span<const Count> items;
  std::span<const double> values;
};

struct ItemBuffers {
  Scratch<Count> items;
  Scratch<double> values;
};

class ItemsByUser {
 public:
  /// The ids must lie from 0 to `highest_id`.
  ItemsByUser(const ItemRows& rows, Count users, Count highest_id);

  /// The most items that one user has.
  Count longest() const { return longest_; }

  UserItems read(Count user, ItemBuffers& buffers) const;

  /// The same where the values are grades, which are checked too.
  UserItems read_graded(Count user, double highest_grade, ItemBuffers& buffers) const;

 private:
  ItemRows rows_;
  Count highest_id_;
  Scratch<Count> starts_;
  Count longest_ = 0;
};

[[noreturn]] void fail_on_repeated_item(Count user);

}  // namespace metricore::ranking
