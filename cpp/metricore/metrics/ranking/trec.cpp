#include "metricore/metrics/ranking/trec.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/ranking/spelling.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {
namespace {

constexpr Count kNone = -1;

/// A query's position in each listing, and among those that are scored.
struct Pairing {
  Count in_qrels = kNone;
  Count in_run = kNone;
  Count scored = kNone;
};

/// Joins one query after another, in memory that it keeps.
class alignas(64) Joiner {
 public:
  /// Reads and checks both sides, whether or not the query is scored.
  Query join(const Listing& qrels, const Listing& run, Pairing pairing, TrecRules rules,
             double highest_grade) {
    judged_.clear();
    retrieved_.clear();
    if (pairing.in_qrels != kNone) qrels.read(pairing.in_qrels, judged_);
    if (pairing.in_run != kNone) run.read(pairing.in_run, retrieved_);
    documents_.restart(judged_.size() + retrieved_.size());
    read_grades(qrels, pairing.in_qrels, rules.least_grade, highest_grade);
    look_up(run, pairing.in_run);
    order_by_score();

    const Count count = std::min<Count>(ranked_.size(), rules.most_documents);
    double *const scores = scores_.at_least(count), *const gains = gains_.at_least(count);
    for (Count rank = 0; rank < count; ++rank) {
      scores[rank] = ranked_[rank].score;
      gains[rank] = ranked_[rank].code < std::ssize(grades_) ? grades_[ranked_[rank].code] : 0;
    }
    return {{scores, gains, count}, grades_};
  }

  Count matches() const { return matches_; }

 private:
  struct Ranked {
    double score;
    Count code;
  };

  /// The judged documents get the first codes.
  void read_grades(const Listing& qrels, Count query, double least, double highest) {
    grades_.clear();
    for (const ListedDocument& entry : judged_) {
      if (documents_.encode(entry.document) < std::ssize(grades_))
        fail_on_repeated_document(qrels, query, entry);
      const double grade = entry.value;
      const bool is_whole = std::isfinite(grade) && grade == std::trunc(grade);
      if (!is_whole || grade > highest) {
        fail(qrels.place_of(query, entry), " has the grade ", Number(grade), ". ",
             is_whole ? too_high_advice(highest) : "Write a whole number.");
      }
      grades_.push_back(grade < least ? 0 : grade);
    }
  }

  void look_up(const Listing& run, Count query) {
    ranked_.clear();
    is_retrieved_.assign(judged_.size() + retrieved_.size(), false);
    for (const ListedDocument& entry : retrieved_) {
      if (std::isnan(entry.value)) {
        fail(run.place_of(query, entry), " has a NaN score. Remove it or fill it in.");
      }
      const Count code = documents_.encode(entry.document);
      if (std::exchange(is_retrieved_[code], true)) fail_on_repeated_document(run, query, entry);
      ranked_.push_back({entry.value, code});
      matches_ += code < std::ssize(grades_);
    }
  }

  /// Runs mostly come in order of score, and then only their ties need sorting.
  void order_by_score() {
    if (!std::ranges::is_sorted(ranked_, std::greater{}, &Ranked::score)) {
      std::ranges::sort(ranked_, std::greater{}, &Ranked::score);
    }
    const auto id_of = [&](const Ranked& item) { return documents_.distinct()[item.code]; };
    for (auto tie = ranked_.begin(), end = tie; tie != ranked_.end(); tie = end) {
      while (end != ranked_.end() && end->score == tie->score) ++end;
      if (end - tie > 1) std::ranges::sort(tie, end, std::greater{}, id_of);
    }
  }

  [[noreturn]] static void fail_on_repeated_document(const Listing& listing, Count query,
                                                     const ListedDocument& entry) {
    fail(listing.place_of(query, entry), " repeats the document ", quoted_text(entry.document),
         " for the query ", quoted_text(listing.queries()[query]), ". List it once.");
  }

  std::vector<ListedDocument> judged_, retrieved_;
  TextIndex documents_;
  std::vector<double> grades_;
  std::vector<std::uint8_t> is_retrieved_;
  std::vector<Ranked> ranked_;
  Scratch<double> scores_, gains_;
  Count matches_ = 0;
};

std::vector<Pairing> pair_queries(const Listing& qrels, const Listing& run) {
  TextIndex ids;
  std::vector<Pairing> pairings;
  for (const std::string_view id : qrels.queries())
    pairings.push_back({.in_qrels = ids.encode(id)});
  for (Count query = 0; query < std::ssize(run.queries()); ++query) {
    const Count code = ids.encode(run.queries()[query]);
    if (code == std::ssize(pairings)) pairings.emplace_back();
    pairings[code].in_run = query;
  }
  return pairings;
}

/// Documents are checked in evenly spaced queries, since a program that respells one id does the
/// same throughout. That covers small listings whole, and costs large ones next to nothing.
void require_same_spelling(const Listing& qrels, const Listing& run,
                           std::span<const Pairing> pairings) {
  constexpr Count kCheckedEntries = 20'000;
  std::vector<Pairing> shared;
  std::ranges::copy_if(pairings, std::back_inserter(shared), [](const Pairing& pairing) {
    return pairing.in_qrels != kNone && pairing.in_run != kNone;
  });
  if (shared.empty()) return;  // The caller throws for that.

  SpellingCheck queries("query"), documents("document");
  queries.compare(qrels.queries(), run.queries());
  queries.finish();

  std::vector<ListedDocument> entries;
  const auto documents_of = [&](const Listing& listing, Count query) {
    listing.read(query, entries);
    std::vector<std::string_view> ids;
    for (const ListedDocument& entry : entries) ids.push_back(entry.document);
    return ids;
  };
  const Count step = 1 + (qrels.size() + run.size()) / kCheckedEntries;
  for (Count at = 0; at < std::ssize(shared); at += step) {
    const std::vector<std::string_view> judged = documents_of(qrels, shared[at].in_qrels);
    documents.compare(judged, documents_of(run, shared[at].in_run));
  }
  documents.finish();
}

}  // namespace

TrecResult evaluate_trec(const Listing& qrels, const Listing& run, TrecRules rules,
                         std::span<const QueryMeasure> measures) {
  TrecResult result;
  std::vector<Pairing> pairings = pair_queries(qrels, run);
  for (Pairing& pairing : pairings) {
    result.unjudged += pairing.in_qrels == kNone;
    result.absent += pairing.in_run == kNone;
    if (pairing.in_qrels == kNone || (pairing.in_run == kNone && !rules.scores_absent)) continue;
    pairing.scored = std::ssize(result.queries);
    result.queries.push_back(qrels.queries()[pairing.in_qrels]);
  }
  result.documents.resize(result.queries.size());

  constexpr Count kEntriesPerTask = 4096;
  const Count entries = qrels.size() + run.size() + 1, queries = std::ssize(pairings);
  const ThreadPool pool(entries, kEntriesPerTask);
  std::vector<Joiner> joiners(pool.size());
  Scoring scoring(measures, result.queries.size(), std::max(qrels.longest(), run.longest()),
                  pool.size());
  const double highest_grade = highest_grade_allowed(measures);
  const Count step = 1 + queries * kEntriesPerTask / entries;
  pool.run_spans(queries, step, [&](Count begin, Count end, int worker) {
    for (const Pairing& pairing : std::span(pairings).subspan(begin, end - begin)) {
      const Query query = joiners[worker].join(qrels, run, pairing, rules, highest_grade);
      if (pairing.scored == kNone) continue;
      scoring.score(pairing.scored, query, worker);
      result.documents[pairing.scored] = query.ranked.count;
    }
  });
  for (const Joiner& joiner : joiners) result.matches += joiner.matches();
  require_same_spelling(qrels, run, pairings);
  result.measures = scoring.finish(nullptr);
  return result;
}

}  // namespace metricore::ranking
