#include "metricore/metrics/ranking/user_items.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/columns/private_copy.hpp"
#include "metricore/metrics/ranking/scoring.hpp"

namespace metricore::ranking {

ItemsByUser::ItemsByUser(const ItemRows& rows, Count users, Count highest_id)
    : rows_(rows), highest_id_(highest_id), starts_(users + 1) {
  const bool is_whole = rows.starts.size() == users + 1;
  if (is_whole) read_copy(rows.starts, 0, users + 1, starts_.data());
  if (!is_whole || starts_[0] < 0 || !std::ranges::is_sorted(starts_) ||
      starts_[users] > std::min(rows.items.size(), rows.values.size())) {
    fail(rows.items.name(), " is a malformed sparse matrix. Its check_format() tells why.");
  }
  for (Count user = 0; user < users; ++user) {
    longest_ = std::max(longest_, starts_[user + 1] - starts_[user]);
  }
}

UserItems ItemsByUser::read(Count user, ItemBuffers& buffers) const {
  const Count begin = starts_[user], count = starts_[user + 1] - begin;
  const std::span items(read_copy(rows_.items, begin, count, buffers.items.at_least(count)), count);
  for (const Count item : items) {
    if (item < 0)
      throw InputError(rows_.items.name(), "has a negative id in", "Remove it.", {user});
    if (item <= highest_id_) continue;
    throw InputError(rows_.items.name(), message("has the id ", item, " in"),
                     message("The scores are for the items 0 to ", highest_id_,
                             ". Number the items alike in all inputs."),
                     {user});
  }
  return {items,
          {read_copy(rows_.values, begin, count, buffers.values.at_least(count)), items.size()}};
}

UserItems ItemsByUser::read_graded(Count user, double highest_grade, ItemBuffers& buffers) const {
  const UserItems row = read(user, buffers);
  for (const double grade : row.values) {
    if (grade >= 0 && grade <= highest_grade) continue;
    throw InputError(rows_.items.name(), message("has the grade ", Number(grade), " in"),
                     grade > 0 ? too_high_advice(highest_grade) : "Pass numbers of 0 or more.",
                     {user});
  }
  return row;
}

void fail_on_repeated_item(Count user) {
  throw InputError("relevant", "has an item twice in",
                   "List it once, or call sum_duplicates() on a sparse matrix. A dense row lists "
                   "ids, not grades.",
                   {user});
}

}  // namespace metricore::ranking
