#include "metricore/metrics/dense_ranking/dense_lists.hpp"

#include <cmath>

#include "metricore/columns/private_copy.hpp"
#include "metricore/kernels/common/label_bits.hpp"
#include "metricore/kernels/ranking/list_ranks.hpp"
#include "metricore/metrics/ranking/wide_scores.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

/// The first value that is not zero, if it is a whole number; otherwise 1.
double find_mark(const Matrix& values) {
  const Count step = values.rows_per_block();
  const Scratch<double> buffer(std::min(step, values.rows()) * values.columns());
  for (Count begin = 0; begin < values.rows(); begin += step) {
    const Count rows = std::min(step, values.rows() - begin);
    const std::span block(values.read_rows(begin, rows, buffer.data()), rows * values.columns());
    const auto found = std::ranges::find_if(block, [](double value) { return value != 0; });
    if (found != block.end()) return std::fmod(*found, 1) == 0 ? *found : 1;
    poll_interrupt();
  }
  return 1;
}

[[noreturn]] void fail_on_malformed_matrix(const SparseRows& sparse) {
  fail(sparse.values.name(), " is a malformed sparse matrix. Its check_format() tells why.");
}

}  // namespace

DenseLists::DenseLists(const Gains& gains, const Matrix& scores, GainRule rule)
    : gains_(gains), scores_(scores), rule_(rule) {
  if (const auto* sparse = std::get_if<SparseRows>(&gains)) {
    if (sparse->indices.size() != sparse->values.size()) fail_on_malformed_matrix(*sparse);
    const Matrix shape(sparse->values.name(), ElementType::boolean, nullptr,
                       {sparse->row_starts.size() - 1, 0}, {sparse->columns, 0});
    require_same_shape(shape, scores);
  } else {
    require_same_shape(std::get<Matrix>(gains), scores);
  }
  require_cells(scores);
  if (rule == GainRule::indicator) mark_ = find_mark(stored_gains());
}

Matrix DenseLists::stored_gains() const {
  const auto* sparse = std::get_if<SparseRows>(&gains_);
  return sparse ? sparse->values : std::get<Matrix>(gains_);
}

const double* DenseLists::read_gains(const Block& block, Buffers& buffers) const {
  const Count count = block.count * scores_.columns();
  double* const gains = buffers.gains.at_least(count);
  if (const auto* sparse = std::get_if<SparseRows>(&gains_)) {
    expand(*sparse, block, gains);
  } else {
    held_in(gains, std::get<Matrix>(gains_).read_rows(block.begin, block.count, gains), count);
  }
  if (!obey_rule(gains, count, buffers)) fail_on_bad_gains();
  return gains;
}

void DenseLists::expand(const SparseRows& sparse, const Block& block, double* out) const {
  std::fill_n(out, block.count * sparse.columns, 0.0);
  Count start_buffer[kBlockRows + 1], index_buffer[kBlockRows];
  double value_buffer[kBlockRows];
  const Count* starts = read_copy(sparse.row_starts, block.begin, block.count + 1, start_buffer);
  for (Count row = 0; row < block.count; ++row, out += sparse.columns) {
    const Count first = starts[row], end = starts[row + 1];
    if (first < 0 || end < first || end > sparse.indices.size()) fail_on_malformed_matrix(sparse);
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      const Count* indices = read_copy(sparse.indices, begin, count, index_buffer);
      const double* values = sparse.values.read(begin, count, value_buffer);
      for (Count entry = 0; entry < count; ++entry) {
        const Count index = indices[entry];
        if (index < 0 || index >= sparse.columns) fail_on_malformed_matrix(sparse);
        out[index] += values[entry];
      }
    }
  }
}

bool DenseLists::obey_rule(const double* gains, Count count, Buffers& buffers) const {
  if (rule_ == GainRule::indicator) {
    std::uint64_t* const bits = buffers.integers.at_least(ceil_div(count, 64));
    return kernels<LabelBitKernels>().match_double(gains, count, mark_, 0, bits);
  }
  const double least = kernels<ListRankKernels>().least_if_finite(gains, count);
  return rule_ == GainRule::any ? !std::isnan(least) : least >= 0;
}

void DenseLists::fail_on_bad_gains() const {
  const Matrix gains = stored_gains();
  if (std::holds_alternative<SparseRows>(gains_)) {
    fail(gains.name(), " holds other values than 0 and ", Number(mark_),
         ". Mark relevant labels with 1, and the others with 0.");
  }
  require_finite(gains);
  if (rule_ == GainRule::indicator) {
    find_bad_cells(gains, [&](double gain) {
      return gain != 0 && gain != mark_;
    }).fail_if_any(gains, "non-indicator", "Mark relevant labels with 1, and the others with 0.");
  } else {
    require_no_negative(gains, "NDCG needs relevance of 0 or more: shift or clip it.");
  }
  fail_on_changed_input();
}

const double* DenseLists::read_scores(const Block& block, Buffers& buffers) const {
  const Count count = block.count * scores_.columns();
  const ElementType type = scores_.type();
  if (is_wide_integer(type)) {
    const std::uint64_t* integers =
        scores_.read_rows(block.begin, block.count, buffers.integers.at_least(count));
    return ordered_doubles(integers, type, count, buffers.scores);
  }
  double* const scores = buffers.scores.at_least(count);
  held_in(scores, scores_.read_rows(block.begin, block.count, scores), count);
  if (is_floating(type) && std::isnan(kernels<ListRankKernels>().least_if_finite(scores, count))) {
    require_finite(scores_);
    fail_on_changed_input();
  }
  return scores;
}

}  // namespace metricore::ranking
