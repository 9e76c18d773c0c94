#include "metricore/metrics/ranking/judgements.hpp"

#include <functional>
#include <numeric>

#include "metricore/metrics/ranking/batch_reading.hpp"
#include "metricore/primitives/reducer.hpp"

namespace metricore::ranking {
namespace {

// Ranking a row takes far longer than adding one up, so fewer keep a thread busy.
constexpr Count kRowsPerWorker = 8192;

const double* reordered(const double* values, const Count* order, Count count,
                        Scratch<double>& buffer) {
  std::transform(order, order + count, buffer.at_least(count),
                 [=](Count row) { return values[row]; });
  return buffer.data();
}

/// A key that sorts as the id does when it is written out, which is how trec_eval sees it.
WideCount text_order(std::uint64_t id, bool is_signed) {
  constexpr WideCount kLeast20Digits = 10'000'000'000'000'000'000u;
  const bool is_negative = is_signed && id >> 63;
  WideCount padded = is_negative ? -id : id;
  int digits = 20;
  for (; padded < kLeast20Digits && digits > 1; --digits) padded *= 10;
  return WideCount{!is_negative} << 127 | padded << 8 | digits;
}

}  // namespace

Judgements::Judgements(const Groups& queries, const Matrix& grades,
                       const std::optional<Column>& weights, const std::optional<Column>& documents)
    : queries_(queries), grades_(queries, grades), longest_(queries.largest()) {
  if (weights && weights->size() == queries.size() && queries.are_adjacent()) {
    weights_ = read_weights(*weights);
  } else if (weights) {
    weigh_queries(*weights);
  }
  if (documents) order_by(*documents);
}

void Judgements::weigh_queries(const Column& weights) {
  weights_.resize(queries_.size());
  const GroupedValues grouped(queries_, weights);
  const ThreadPool pool(queries_.rows());
  std::vector<BatchBuffers> buffers(pool.size());
  pool.run(queries_.batches(), [&](Count batch, int worker) {
    const double* const values = read_amounts(grouped, batch, buffers[worker]);
    queries_.for_each_in(batch, [&](Count query, Count first, Count count) {
      const double *const own = values + first, *const end = own + count;
      weights_[query] = *own;
      const double* const last_equal = std::adjacent_find(own, end, std::not_equal_to{});
      if (last_equal == end) return;
      const Scratch<Count> rows = queries_.row_numbers();
      const Count* const pair = &rows[queries_.starts()[query] + (last_equal - own)];
      throw InputError(weights.name(), "differs between",
                       "They are in one query. Give each row the weight of its query.",
                       {pair[0], pair[1]});
    });
  });
  check_weights(weights, std::accumulate(weights_.begin(), weights_.end(), 0.0));
}

void Judgements::order_by(const Column& documents) {
  const GroupedValues grouped(queries_, documents);
  const bool is_signed = documents.type() != ElementType::uint64;
  document_order_ = Scratch<Count>(queries_.rows());
  const ThreadPool pool(queries_.rows(), kRowsPerWorker);
  std::vector<Scratch<Count>> buffers(pool.size());
  pool.run(queries_.batches(), [&](Count batch, int worker) {
    const Count* const ids = grouped.read(batch, buffers[worker]);
    std::vector<WideCount> keys(queries_.rows_in(batch));
    std::transform(ids, ids + keys.size(), keys.begin(),
                   [=](Count id) { return text_order(id, is_signed); });
    const auto id_of = [&](Count row) { return keys[row]; };
    const Count start = queries_.start_of_batch(batch);
    queries_.for_each_in(batch, [&](Count, Count first, Count count) {
      const std::span order(&document_order_[start + first], count);
      std::iota(order.begin(), order.end(), first);
      std::ranges::sort(order, std::greater{}, id_of);
      const auto twin = std::ranges::adjacent_find(order, {}, id_of);
      if (twin == order.end()) return;
      const Scratch<Count> rows = queries_.row_numbers();
      const auto [earlier, later] = std::minmax(rows[start + twin[0]], rows[start + twin[1]]);
      throw InputError(documents.name(), "is the same in",
                       "They are in one query. Keep one row for each document.", {earlier, later});
    });
  });
}

std::vector<MeasureResult> Judgements::score(const Matrix& scores,
                                             std::span<const QueryMeasure> measures,
                                             bool by_document) const {
  const Matrix& input = grades_.input();
  require_same_shape(input, scores);
  const GroupedValues grouped(queries_, scores);
  const ThreadPool pool(queries_.rows(), kRowsPerWorker);
  struct alignas(64) Buffers {
    BatchBuffers grades, scores;
    Scratch<double> reordered_grades, reordered_scores;
  };
  std::vector<Buffers> all_buffers(pool.size());
  const Ideals* known = first_ideals_->load();
  Scoring scoring(measures, queries_.size(), longest_, pool.size(),
                  known && known->fits(measures) ? known : nullptr);
  const auto score_batch = [&](Count batch, int worker) {
    Buffers& buffers = all_buffers[worker];
    const Count rows = queries_.rows_in(batch);
    const double* grades = read_amounts(grades_, batch, buffers.grades);
    const double* ordered = read_scores(grouped, batch, buffers.scores);
    if (by_document && document_order_.size() > 0) {
      const Count* const order = &document_order_[queries_.start_of_batch(batch)];
      grades = reordered(grades, order, rows, buffers.reordered_grades);
      ordered = reordered(ordered, order, rows, buffers.reordered_scores);
    }
    queries_.for_each_in(batch, [&](Count query, Count first, Count count) {
      grouped.read_ahead_of(batch, first, count);
      grades_.read_ahead_of(batch, first, count);
      const std::span judged(grades + first, count);
      scoring.score(query, {{ordered + first, judged.data(), count}, judged}, worker);
    });
  };
  // A thread takes several batches in a row, so that it knows what to prefetch.
  const Count step = std::clamp<Count>(queries_.batches() / (16 * pool.size()), 1, 16);
  try {
    pool.run_spans(queries_.batches(), step, [&](Count begin, Count end, int worker) {
      for (Count batch = begin; batch < end; ++batch) score_batch(batch, worker);
    });
  } catch (GradeTooHigh) {
    const double limit = highest_grade_allowed(measures);
    find_bad_cells(input, [=](double grade) {
      return grade > limit;
    }).fail_if_any(input, "too high", too_high_advice(limit));
    fail_on_changed_input();
  }
  std::unique_ptr<Ideals> found = scoring.take_ideals();
  if (!known && first_ideals_->compare_exchange_strong(known, found.get())) found.release();
  return scoring.finish(weights_.empty() ? nullptr : weights_.data());
}

}  // namespace metricore::ranking
