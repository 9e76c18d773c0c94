#include "metricore/metrics/ranking/catalogue.hpp"

#include <cmath>

#include "metricore/columns/private_copy.hpp"
#include "metricore/metrics/ranking/wide_scores.hpp"

namespace metricore::ranking {
namespace {

constexpr Count kScoresPerTask = 1 << 16;

[[noreturn]] void fail_on_nan_score(const Matrix& scores, Count row, Count user) {
  const Scratch<double> buffer(scores.columns());
  const std::span values(scores.read_rows(row, 1, buffer.data()), scores.columns());
  const auto found = std::ranges::find_if(values, [](double score) { return std::isnan(score); });
  if (found == values.end()) fail_on_changed_input();
  throw InputError(scores.name(), "has a NaN at", "Fill it in. A score of -inf ranks last.", {user},
                   std::nullopt, found - values.begin());
}

}  // namespace

CatalogueRanking::Worker::Worker(const CatalogueTask& task) : list(task.items) {
  for (const CoverageRule rule : task.coverages) coverages.emplace_back(task.items, rule);
}

CatalogueRanking::CatalogueRanking(CatalogueTask task)
    : task_(std::move(task)),
      relevant_(task_.relevant, task_.users, task_.items - 1),
      excluded_(task_.excluded, task_.users, task_.items - 1),
      highest_grade_(highest_grade_allowed(task_.measures)),
      pool_(task_.users * task_.items, kScoresPerTask),
      workers_(pool_.size()),
      scoring_(task_.measures, task_.users, task_.items, pool_.size()) {
  for (const CoverageRule rule : task_.coverages) top_ = std::max(top_, rule.k);
  for (const auto [item, original] : task_.duplicates) {
    if (std::min(item, original) < 0 || std::max(item, original) >= task_.items) {
      fail("A duplicate is no item of the catalogue.");
    }
  }
  result_.lengths.resize(task_.users);
  result_.excluded_relevant.resize(task_.users);
}

void CatalogueRanking::add(Count first, const Matrix& scores, const Column& rows,
                           std::optional<int> worker) {
  const bool fits =
      first >= 0 && rows.size() <= task_.users - first && scores.columns() == task_.items;
  if (!fits || worker.value_or(0) < 0 || worker.value_or(0) >= workers()) fail_on_changed_input();
  const auto score_users = [&](Count begin, Count end, int own) {
    for (Count at = begin, row; at < end; ++at) {
      if (*read_copy(rows, at, 1, &row) >= scores.rows()) fail_on_changed_input();
      score(first + at, scores, row, own);
    }
  };
  if (worker) {
    score_users(0, rows.size(), *worker);
  } else {
    pool_.run_spans(rows.size(), ceil_div(kScoresPerTask, task_.items), score_users);
  }
  users_added_ += rows.size();
}

void CatalogueRanking::score(Count user, const Matrix& scores, Count row, int worker_index) {
  if (!workers_[worker_index]) workers_[worker_index] = std::make_unique<Worker>(task_);
  Worker& worker = *workers_[worker_index];
  const UserItems judged = relevant_.read_graded(user, highest_grade_, worker.relevant);
  Shortlist& list = worker.list;
  list.start(user, judged, excluded_.read(user, worker.excluded));
  if (row >= 0) fill_list(user, scores, row, worker);
  result_.lengths[user] = row >= 0 ? task_.items - list.excluded() : 0;
  result_.excluded_relevant[user] = list.excluded_relevant();
  scoring_.score(user, {list.ranked(), judged.values}, worker_index);
  for (ShownItems& shown : worker.coverages) shown.add(list);
  list.clear();
}

void CatalogueRanking::fill_list(Count user, const Matrix& scores, Count row,
                                 Worker& worker) const {
  const Count relevant = worker.list.relevant();
  const Count depth = relevant == 0 ? 0 : depth_needed(task_.measures, relevant);
  const auto fill = [&](const auto* values) {
    if (!worker.list.fill(values, depth, top_)) fail_on_nan_score(scores, row, user);
  };
  const ElementType type = scores.type();
  if (is_wide_integer(type)) {
    const std::uint64_t* const integers = read_row(scores, row, worker.integers);
    fill(ordered_doubles(integers, type, task_.items, worker.doubles));
  } else if (type == ElementType::float32 || size_of(type) <= 2) {
    fill(read_row(scores, row, worker.floats));
  } else {
    fill(read_row(scores, row, worker.doubles));
  }
}

template <class Score>
const Score* CatalogueRanking::read_row(const Matrix& scores, Count row,
                                        Scratch<Score>& buffer) const {
  const Score* const values = scores.read_rows(row, 1, buffer.at_least(task_.items));
  if (task_.duplicates.empty()) return values;
  Score* const copy = held_in(buffer.data(), values, task_.items);
  for (const auto [item, original] : task_.duplicates) copy[item] = copy[original];
  return copy;
}

CatalogueResult CatalogueRanking::finish(const double* weights) {
  if (users_added_.exchange(task_.users + 1) != task_.users) fail_on_changed_input();
  result_.measures = scoring_.finish(weights);
  for (std::size_t at = 0; at < task_.coverages.size(); ++at) {
    ShownItems& all = result_.coverages.emplace_back(task_.items, task_.coverages[at]);
    for (const auto& worker : workers_) {
      if (worker) all.merge(worker->coverages[at]);
    }
  }
  return std::move(result_);
}

}  // namespace metricore::ranking
