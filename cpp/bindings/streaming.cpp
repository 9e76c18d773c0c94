#include <cstring>

#include "bindings/formulas.hpp"
#include "bindings/scored_rows.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/engine/partitions.hpp"
#include "metricore/engine/range_sums.hpp"
#include "metricore/engine/score_bins.hpp"
#include "metricore/metrics/regression/errors.hpp"

namespace metricore::bindings {
namespace {

using DoubleArray = py::array_t<double, py::array::c_style | py::array::forcecast>;
using ClassAmounts = std::pair<double, double>;

/// Uninitialised, in scratch memory, so that the next such array reuses its pages.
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
struct NewPartition {
  NewPartition(decltype(lasting_array)& make, const py::dtype& dtype, Count size, bool is_weighted)
      : values(make(size, dtype)),
        rows{element_type(dtype, "dtype"), values.mutable_data(), nullptr, size} {
    if (!is_weighted) return;
    py::array array = make(size, py::dtype::of<double>());
    rows.weights = static_cast<double*>(array.mutable_data());
    weights = array;
  }

  py::array values;
  py::object weights = py::none();
  PartitionRows rows;
};

/// Arrays of one type, end to end and without a copy. None is empty.
class JoinedArrays {
 public:
  JoinedArrays(const py::list& arrays, std::string_view name) : name_(name) {
    for (const py::handle array : arrays) {
      const Column part = column_from(array, name);
      if (!chunks_.empty() && part.type() != type_) fail(name, " has parts of several types.");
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
class JoinedPartitions {
 public:
  explicit JoinedPartitions(const py::tuple& partitions)
      : values_(partitions[0].cast<py::list>(), "y_score") {
    if (!partitions[1].is_none()) weights_.emplace(partitions[1].cast<py::list>(), "sample_weight");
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
auto on_joined_partitions(const py::tuple& partitions, const Compute& compute) {
  const JoinedPartitions rows(partitions);
  const Count size = rows.values().size();
  const Count positives = std::clamp<Count>(partitions[2].cast<Count>(), 0, size);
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

/// From (positives, negatives, is_weighted, has_negative_weights, formulas).
struct CurveRequest {
  explicit CurveRequest(const py::tuple& curve)
      : whole{{curve[0].cast<double>(), curve[1].cast<double>()},
              curve[2].cast<bool>(),
              curve[3].cast<bool>()},
        formulas(sweep_formulas_from(curve[4])) {}

  WholeCurve whole;
  std::vector<SweepFormula> formulas;
};

py::bytes range_sums_to_python(const RangeSums& sums) {
  static_assert(std::is_trivially_copyable_v<FormulaSums>);
  return {reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(FormulaSums)};
}

RangeSums range_sums_from(std::string_view bytes, std::size_t formulas) {
  if (bytes.size() != formulas * sizeof(FormulaSums)) fail("These sums come from another build.");
  RangeSums sums(formulas);
  if (formulas > 0) std::memcpy(sums.data(), bytes.data(), bytes.size());
  return sums;
}

std::span<const ScoreBin> score_bins_from(const DoubleArray& table) {
  return {reinterpret_cast<const ScoreBin*>(table.data()), table.nbytes() / sizeof(ScoreBin)};
}

py::array score_bins_to_python(const std::vector<ScoreBin>& bins) {
  return py::array_t<double>({std::ssize(bins), py::ssize_t{sizeof(ScoreBin) / sizeof(double)}},
                             reinterpret_cast<const double*>(bins.data()));
}

void register_partitions(py::module_& module) {
  module.def("partition_by_class", [](const py::tuple& tuple, const py::dtype& dtype) {
    const ScoredRows rows = scored_rows_from(tuple);
    const NewPartition out(lasting_array, dtype, rows.size(), rows.weights.has_value());
    const ClassSizes sizes = without_gil([&] { return partition_by_class(rows, out.rows); });
    return py::make_tuple(out.values, out.weights, sizes.rows[kNegative], sizes.rows[kPositive],
                          sizes.has_negative_weights);
  });
  module.def("scatter_to_ranges", [](const py::tuple& partitions, const py::array& border_values) {
    if (!(border_values.flags() & py::array::c_style)) fail("Borders are contiguous.");
    const JoinedPartitions rows(partitions);
    const NewPartition out(passing_array, border_values.dtype(), rows.values().size(),
                           rows.weights().has_value());
    const PartitionRows borders{out.rows.type, const_cast<void*>(border_values.data()), nullptr,
                                border_values.size()};
    const ScatteredRows scattered = without_gil(
        [&] { return scatter_to_ranges(rows.values(), rows.weights(), borders, out.rows); });
    return py::make_tuple(out.values, out.weights, scattered.between, scattered.at);
  });
  module.def("passing_array", &passing_array);
  module.def("lasting_array", &lasting_array);
  module.def("total_of", [](const DoubleArray& weights) {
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
  module.def(
      "sweep_range", [](const py::tuple& partitions, ClassAmounts start, const py::tuple& curve) {
        const CurveRequest request(curve);
        return range_sums_to_python(on_joined_partitions(partitions, [&](const ScoredRows& rows) {
          return sweep_range(rows, {start.first, start.second}, request.whole, request.formulas);
        }));
      });
  module.def("sweep_tie", [](ClassAmounts tie, ClassAmounts start, const py::tuple& curve) {
    const CurveRequest request(curve);
    return range_sums_to_python(sweep_tie({tie.first, tie.second}, {start.first, start.second},
                                          request.whole, request.formulas));
  });
  module.def("combine_ranges", [](const std::vector<py::bytes>& parts, const py::tuple& curve) {
    const CurveRequest request(curve);
    std::vector<RangeSums> ranges;
    for (const py::bytes& part : parts) {
      ranges.push_back(range_sums_from(std::string_view(part), request.formulas.size()));
    }
    return combine_ranges(ranges, request.whole, request.formulas);
  });
}

void register_score_bins(py::module_& module) {
  module.attr("MOST_DROPPED_BITS") = kMostDroppedBits;
  module.def("bin_scores", [](const py::tuple& partitions, int dropped_bits) {
    return score_bins_to_python(on_joined_partitions(partitions, [=](const ScoredRows& rows) {
      return bin_scores(rows, std::clamp(dropped_bits, 0, kMostDroppedBits));
    }));
  });
  module.def("join_bins", [](const DoubleArray& first, const DoubleArray& second, int dropped_bits,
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
  register_partitions(module);
  register_range_sums(module);
  register_score_bins(module);
}

}  // namespace metricore::bindings
