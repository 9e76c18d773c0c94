#include "metricore/metrics/ranking/top_k.hpp"

#include <bit>
#include <numeric>

#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {
namespace {

/// A hash table of one user's items.
class ItemTable {
 public:
  struct Slot {
    Count item = -1;
    double grade = 0;
    bool is_excluded = false;
    bool is_recommended = false;
  };

  void restart(Count expected) {
    slots_.assign(std::bit_ceil(static_cast<std::size_t>(3 * expected)), Slot{});
  }

  /// The slot of the item, or the free one where it belongs.
  Slot& find(Count item) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at =
        static_cast<std::uint64_t>(item) * 0x9e3779b97f4a7c15 >> std::countl_zero(mask);
    while (slots_[at].item >= 0 && slots_[at].item != item) at = (at + 1) & mask;
    return slots_[at];
  }

 private:
  std::vector<Slot> slots_;
};

class alignas(64) User {
 public:
  /// Returns how many relevant items are excluded.
  Count judge(Count user, const UserItems& relevant, const UserItems& excluded, Count width) {
    table_.restart(std::ssize(relevant.items) + std::ssize(excluded.items) + width);
    for (std::size_t at = 0; at < relevant.items.size(); ++at) {
      ItemTable::Slot& slot = table_.find(relevant.items[at]);
      if (slot.item >= 0) fail_on_repeated_item(user);
      slot = {relevant.items[at], relevant.values[at]};
    }
    Count both = 0;
    for (std::size_t at = 0; at < excluded.items.size(); ++at) {
      if (excluded.values[at] == 0) continue;
      ItemTable::Slot& slot = table_.find(excluded.items[at]);
      both += slot.grade > 0 && !slot.is_excluded;
      slot = {excluded.items[at], slot.grade, true};
    }
    return both;
  }

  /// The user's list without its excluded items, and the grade at each place.
  UserItems look_up(const Matrix& recommended, Count user) {
    const Count width = recommended.columns();
    Count* const items = list_.items.at_least(width);
    double* const gains = list_.values.at_least(width);
    const Count* const given = recommended.read_rows(user, 1, items);
    std::size_t length = 0;
    for (Count place = 0; place < width; ++place) {
      const Count item = items[length] = given[place];
      gains[length++] = 0;
      if (item < 0) continue;
      ItemTable::Slot& slot = table_.find(item);
      if (slot.is_recommended) {
        throw InputError("recommended", "repeats an item at",
                         "List it once. Short lists need no filling.", {user}, std::nullopt, place);
      }
      slot = {item, slot.grade, slot.is_excluded, true};
      gains[length - 1] = slot.grade;
      length -= slot.is_excluded;
    }
    return {{items, length}, {gains, length}};
  }

  ItemBuffers relevant_buffers, excluded_buffers;

 private:
  ItemTable table_;
  ItemBuffers list_;
};

}  // namespace

std::vector<MeasureResult> evaluate_top_k(const ItemRows& relevant, const ItemRows& excluded,
                                          const Matrix& recommended, const double* weights,
                                          std::span<const QueryMeasure> measures,
                                          const ShownLists& shown) {
  require_cells(recommended);
  const Count users = recommended.rows(), width = recommended.columns();
  constexpr Count kAnyId = std::numeric_limits<Count>::max();
  const ItemsByUser truth(relevant, users, kAnyId), seen(excluded, users, kAnyId);

  std::vector<double> scores(width);
  std::iota(scores.rbegin(), scores.rend(), 0.0);
  const double highest_grade = highest_grade_allowed(measures);
  const ThreadPool pool(users * width, 8192);
  std::vector<User> workers(pool.size());
  Scoring scoring(measures, users, std::max(width, truth.longest()), pool.size());
  pool.run_spans(users, ceil_div(4096, width), [&](Count begin, Count end, int worker) {
    User& own = workers[worker];
    for (Count user = begin; user < end; ++user) {
      const UserItems judged = truth.read_graded(user, highest_grade, own.relevant_buffers);
      shown.excluded_relevant[user] =
          own.judge(user, judged, seen.read(user, own.excluded_buffers), width);
      const UserItems list = own.look_up(recommended, user);
      const Count length = shown.lengths[user] = std::ssize(list.items);
      for (Count place = 0; place < shown.places; ++place) {
        shown.items[user * shown.places + place] = place < length ? list.items[place] : -1;
      }
      scoring.score(user, {{scores.data(), list.values.data(), length}, judged.values}, worker);
    }
  });
  return scoring.finish(weights);
}

}  // namespace metricore::ranking
