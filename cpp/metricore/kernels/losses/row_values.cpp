#include "metricore/kernels/losses/row_values.hpp"

#include "metricore/kernels/probability/loss_terms.hpp"

namespace metricore {
namespace {

using namespace simd;

void weigh_rows(const double* weights, Count count, double* values) {
  write_rows(count, values, [=](auto rows) { return weigh(rows(weights), rows(values)); });
}

void weigh_marked_rows(const double* marks, double negative, double positive, Count count,
                       double* values) {
  write_rows(count, values, [=](auto rows) {
    return weigh(rows(marks) == 1.0 ? splat(positive) : splat(negative), rows(values));
  });
}

void mark_differences(const std::int32_t* first, const std::int32_t* second, Count count,
                      double* out) {
  write_rows(count, out, [=](auto rows) {
    return one_where(convert<std::int64_t>(rows(first) != rows(second)));
  });
}

void mark_excesses(double limit, Count count, double* values) {
  write_rows(count, values, [=](auto rows) { return one_where(rows(values) > limit); });
}

}  // namespace

const RowValueKernels RowValueKernels::METRICORE_LEVEL = {weigh_rows, weigh_marked_rows,
                                                          mark_differences, mark_excesses};

}  // namespace metricore
