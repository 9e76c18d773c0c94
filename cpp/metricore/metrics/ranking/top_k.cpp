#include "metricore/metrics/ranking/top_k.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "metricore/columns/private_copy.hpp"
#include "metricore/metrics/ranking/batch_reading.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {
namespace {

/// A hash table of one user's items.
class ItemTable {
 public:
  struct Slot {
    Count item = -1;
    double grade = 0;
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
  /// Returns the grades of the user's relevant items.
  std::span<const double> judge(const RelevantItems& relevant, Count user, Count begin, Count count,
                                Count width, double highest_grade) {
    table_.restart(count + width);
    const Count* const items = read_copy(relevant.items, begin, count, items_.at_least(count));
    const double* const grades = read_copy(relevant.grades, begin, count, grades_.at_least(count));
    for (Count at = 0; at < count; ++at) {
      const double grade = grades[at];
      if (!(grade >= 0 && grade <= highest_grade)) {
        throw InputError("relevant", message("has the grade ", Number(grade), " in"),
                         grade > 0 ? too_high_advice(highest_grade) : "Pass numbers of 0 or more.",
                         {user});
      }
      if (items[at] < 0) throw InputError("relevant", "has a negative id in", "Remove it.", {user});
      ItemTable::Slot& slot = table_.find(items[at]);
      if (slot.item >= 0) {
        throw InputError(
            "relevant", "has an item twice in",
            "List it once. A matrix of grades must be sparse, since dense rows list ids.", {user});
      }
      slot = {items[at], grade};
    }
    return {grades, static_cast<std::size_t>(count)};
  }

  /// Returns the grade at each place of the user's list.
  const double* look_up(const Matrix& recommended, Count user) {
    const Count width = recommended.columns();
    const Count* const items = recommended.read_rows(user, 1, items_.at_least(width));
    double* const gains = gains_.at_least(width);
    for (Count place = 0; place < width; ++place) {
      gains[place] = 0;
      if (items[place] < 0) continue;
      ItemTable::Slot& slot = table_.find(items[place]);
      if (slot.is_recommended) {
        throw InputError("recommended", "repeats an item at",
                         "List it once. Short lists need no filling.", {user}, std::nullopt, place);
      }
      slot = {items[place], slot.grade, true};
      gains[place] = slot.grade;
    }
    return gains;
  }

 private:
  ItemTable table_;
  Scratch<Count> items_;
  Scratch<double> grades_, gains_;
};

}  // namespace

std::vector<MeasureResult> evaluate_top_k(const RelevantItems& relevant, const Matrix& recommended,
                                          const std::optional<Column>& weights,
                                          std::span<const QueryMeasure> measures) {
  require_cells(recommended);
  const Count users = recommended.rows(), width = recommended.columns();
  if (relevant.starts.size() != users + 1) {
    fail("relevant and recommended differ in length: ", relevant.starts.size() - 1, " and ", users,
         " rows. Pass one row per user in each.");
  }
  if (weights) require_same_length(recommended.column(0), *weights);
  const std::vector<double> user_weights = weights ? read_weights(*weights) : std::vector<double>{};

  const Scratch<Count> buffer(users + 1);
  const Count* const starts = read_copy(relevant.starts, 0, users + 1, buffer.data());
  if (starts[0] < 0 || !std::is_sorted(starts, starts + users + 1) ||
      starts[users] > std::min(relevant.items.size(), relevant.grades.size())) {
    fail("relevant is a malformed sparse matrix. Its check_format() tells why.");
  }
  Count longest = width;
  for (Count user = 0; user < users; ++user) {
    longest = std::max(longest, starts[user + 1] - starts[user]);
  }

  std::vector<double> scores(width);
  std::iota(scores.rbegin(), scores.rend(), 0.0);
  const double highest_grade = highest_grade_allowed(measures);
  const ThreadPool pool(users * width, 8192);
  std::vector<User> workers(pool.size());
  Scoring scoring(measures, users, longest, pool.size());
  pool.run_spans(users, ceil_div(4096, width), [&](Count begin, Count end, int worker) {
    for (Count user = begin; user < end; ++user) {
      const auto judged = workers[worker].judge(
          relevant, user, starts[user], starts[user + 1] - starts[user], width, highest_grade);
      const double* const gains = workers[worker].look_up(recommended, user);
      scoring.score(user, {{scores.data(), gains, width}, judged}, worker);
    }
  });
  return scoring.finish(weights ? user_weights.data() : nullptr);
}

}  // namespace metricore::ranking
