#include <cstring>

#include "bindings/scored_rows.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/regression/errors.hpp"
#include "metricore/streaming/piles.hpp"
#include "metricore/streaming/range_sums.hpp"
#include "metricore/streaming/score_bins.hpp"

namespace metricore::bindings {
namespace {

using PileWeights = py::array_t<double, py::array::c_style | py::array::forcecast>;
using ClassAmounts = std::pair<double, double>;

/// Uninitialised, in working memory: the pages of one such array serve the next.
py::array scratch_array(Count size, const py::dtype& dtype, ScratchBytes::Fit fit) {
  auto bytes = std::make_unique<ScratchBytes>(size, dtype.itemsize(), fit);
  const py::capsule owner(bytes.get(), [](void* held) { delete static_cast<ScratchBytes*>(held); });
  return {dtype, py::array::ShapeContainer{size}, bytes.release()->data(), owner};
}

py::array passing_array(Count size, const py::dtype& dtype) {
  return scratch_array(size, dtype, ScratchBytes::Fit::loose);
}

/// It counts against a memory limit, so it takes no more than its size.
py::array lasting_array(Count size, const py::dtype& dtype) {
  constexpr Count kFewestMappedBytes = 1 << 20;  // A process may have only so many mappings.
  if (size * dtype.itemsize() < kFewestMappedBytes) return {dtype, py::array::ShapeContainer{size}};
  return scratch_array(size, dtype, ScratchBytes::Fit::tight);
}

/// New arrays for rows, as Python and as the core see them.
struct NewPile {
  NewPile(decltype(lasting_array)& make, const py::dtype& dtype, Count size, bool is_weighted)
      : values(make(size, dtype)),
        rows{element_type(dtype, "dtype"), values.mutable_data(), nullptr, size} {
    if (!is_weighted) return;
    py::array array = make(size, py::dtype::of<double>());
    rows.weights = static_cast<double*>(array.mutable_data());
    weights = array;
  }

  py::array values;
  py::object weights = py::none();
  PileRows rows;
};

/// Arrays of one type, end to end and without a copy. None is empty.
class JoinedArrays {
 public:
  JoinedArrays(const py::list& arrays, std::string_view name) : name_(name) {
    for (const py::handle array : arrays) {
      const Column part = column_from(array, name);
      if (!chunks_.empty() && part.type() != type_) refuse(name, " has parts of several types.");
      require_rows(part);
      type_ = part.type();
      chunks_.push_back(part.chunk_of(0));
      chunks_.back().first_row = std::exchange(size_, size_ + part.size());
    }
  }

  Column column() const { return {name_, type_, chunks_}; }

 private:
  std::string_view name_;
  ElementType type_ = ElementType::float64;
  Count size_ = 0;
  std::vector<Chunk> chunks_;
};

/// From a tuple that starts with a list of values, and a list of their weights or None.
class JoinedPiles {
 public:
  explicit JoinedPiles(const py::tuple& piles) : values_(piles[0].cast<py::list>(), "y_score") {
    if (!piles[1].is_none()) weights_.emplace(piles[1].cast<py::list>(), "sample_weight");
  }

  Column values() const { return values_.column(); }
  std::optional<Column> weights() const {
    return weights_ ? std::optional(weights_->column()) : std::nullopt;
  }

 private:
  JoinedArrays values_;
  std::optional<JoinedArrays> weights_;
};

/// Runs `compute(rows)` without the GIL on (values, weights or None, the number of positives),
/// where the positives come first.
template <class Compute>
auto on_joined_piles(const py::tuple& piles, const Compute& compute) {
  const JoinedPiles rows(piles);
  const Count size = rows.values().size();
  const Count positives = std::clamp<Count>(piles[2].cast<Count>(), 0, size);
  return without_gil([&] {
    const Scratch<std::uint64_t> bits(size / 64 + 1);
    std::fill(std::fill_n(bits.begin(), positives / 64, ~std::uint64_t{0}), bits.end(), 0);
    bits[positives / 64] = (std::uint64_t{1} << positives % 64) - 1;
    const Column labels("y_true", ElementType::bit,
                        Chunk{reinterpret_cast<const std::byte*>(bits.data()), 0, size});
    return compute(
        ScoredRows({labels, std::int64_t{1}, std::int64_t{0}}, rows.values(), rows.weights()));
  });
}

WholeCurve whole_curve_from(const py::tuple& curve) {
  return {{curve[0].cast<double>(), curve[1].cast<double>()},
          curve[2].cast<bool>(),
          {curve[3].cast<bool>(), curve[4].cast<bool>(), curve[5].cast<bool>()},
          curve[6].cast<std::vector<double>>()};
}

py::tuple swept_range_to_python(const SweptRange& range) {
  static_assert(std::is_trivially_copyable_v<RangeSums>);
  return py::make_tuple(py::bytes(reinterpret_cast<const char*>(&range.sums), sizeof range.sums),
                        range.area_missed);
}

py::tuple threshold_summary_to_python(const ThresholdSummary& summary) {
  return py::make_tuple(summary.roc_area.auc, summary.roc_area.gini, summary.average_precision,
                        summary.ks);
}

std::span<const ScoreBin> score_bins_from(const PileWeights& table) {
  return {reinterpret_cast<const ScoreBin*>(table.data()), table.nbytes() / sizeof(ScoreBin)};
}

py::array score_bins_to_python(const std::vector<ScoreBin>& bins) {
  return py::array_t<double>({std::ssize(bins), py::ssize_t{sizeof(ScoreBin) / sizeof(double)}},
                             reinterpret_cast<const double*>(bins.data()));
}

void register_piles(py::module_& module) {
  module.def("pile_by_class", [](const py::tuple& tuple, const py::dtype& dtype) {
    const ScoredRows rows = scored_rows_from(tuple);
    const NewPile out(lasting_array, dtype, rows.size(), rows.weights.has_value());
    const ClassSizes sizes = without_gil([&] { return pile_by_class(rows, out.rows); });
    return py::make_tuple(out.values, out.weights, sizes.rows[kNegative], sizes.rows[kPositive],
                          sizes.has_negative_weights);
  });
  module.def("deal_to_ranges", [](const py::tuple& piles, const py::array& border_values) {
    if (!(border_values.flags() & py::array::c_style)) refuse("Borders are contiguous.");
    const JoinedPiles rows(piles);
    const NewPile out(passing_array, border_values.dtype(), rows.values().size(),
                      rows.weights().has_value());
    const PileRows borders{out.rows.type, const_cast<void*>(border_values.data()), nullptr,
                           border_values.size()};
    const DealtRows dealt = without_gil(
        [&] { return deal_to_ranges(rows.values(), rows.weights(), borders, out.rows); });
    return py::make_tuple(out.values, out.weights, dealt.between, dealt.at);
  });
  module.def("passing_array", &passing_array);
  module.def("total_of", [](const PileWeights& weights) {
    const std::span all(weights.data(), weights.size());
    return without_gil([&] { return total_of(all).value(); });
  });
  module.def("absolute_residuals", [](py::handle y_true, py::handle y_pred) {
    const regression::Targets targets(matrix_from(y_true, "y_true"), matrix_from(y_pred, "y_pred"),
                                      std::nullopt);
    py::array_t<double> residuals({targets.outputs(), targets.rows()});
    double* const out = residuals.mutable_data();
    const double largest =
        without_gil([&] { return regression::absolute_residuals(targets, out); });
    return py::make_tuple(residuals, largest);
  });
}

void register_range_sums(py::module_& module) {
  module.def("sweep_range", [](const py::tuple& piles, ClassAmounts start, const py::tuple& curve) {
    const WholeCurve whole = whole_curve_from(curve);
    return swept_range_to_python(on_joined_piles(piles, [&](const ScoredRows& rows) {
      return sweep_range(rows, {start.first, start.second}, whole);
    }));
  });
  module.def("sweep_tie", [](ClassAmounts tie, ClassAmounts start, const py::tuple& curve) {
    return swept_range_to_python(
        sweep_tie({tie.first, tie.second}, {start.first, start.second}, whole_curve_from(curve)));
  });
  module.def("combine_ranges", [](std::string_view bytes, const py::tuple& curve) {
    std::vector<RangeSums> ranges(bytes.size() / sizeof(RangeSums));
    if (bytes.size() % sizeof(RangeSums) != 0) refuse("These sums come from another build.");
    if (!ranges.empty()) std::memcpy(ranges.data(), bytes.data(), bytes.size());
    return threshold_summary_to_python(combine_ranges(ranges, whole_curve_from(curve)));
  });
}

void register_score_bins(py::module_& module) {
  module.attr("MOST_DROPPED_BITS") = kMostDroppedBits;
  module.def("bin_scores", [](const py::tuple& piles, int dropped_bits) {
    return score_bins_to_python(on_joined_piles(piles, [=](const ScoredRows& rows) {
      return bin_scores(rows, std::clamp(dropped_bits, 0, kMostDroppedBits));
    }));
  });
  module.def("join_bins", [](const PileWeights& first, const PileWeights& second, int dropped_bits,
                             Count most_bins) {
    const auto ours = score_bins_from(first), theirs = score_bins_from(second);
    const ScoreBins joined = without_gil([&] {
      return join_bins(ours, theirs, std::clamp(dropped_bits, 0, kMostDroppedBits), most_bins);
    });
    return py::make_tuple(score_bins_to_python(joined.bins), joined.dropped_bits);
  });
}

}  // namespace

void register_streaming(py::module_ module) {
  register_piles(module);
  register_range_sums(module);
  register_score_bins(module);
}

}  // namespace metricore::bindings
