#include "metricore/kernels/stats/trials.hpp"

#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Mask>
Doubles one_where(Mask mask) {
  return mask ? splat(1.0) : Doubles{};
}

void sum_block_units(UnitRows rows, int variant, double rate, double* sums) {
  sum_rows<kUnitSums>(rows.count, sums, [=](auto read) {
    const Doubles belongs = one_where(convert<double>(read(rows.variants)) == double(variant));
    const Doubles successes = read(rows.successes), trials = read(rows.trials);
    const Doubles residual = belongs * (successes - rate * trials);
    const Doubles active = one_where(trials > 0.0);
    const Doubles non_binary =
        one_where(abs(trials - 1.0) + abs(successes * (successes - 1.0)) > 0.0);
    const Doubles bad = one_where(min(min(successes, trials), (active - 1.0) * successes) < 0.0);
    return Terms<kUnitSums>{{belongs, belongs * active, belongs * trials, residual,
                             residual * residual, belongs * non_binary, bad}};
  });
}

void count_right_rows(const std::int32_t* truth, const std::int32_t* first,
                      const std::int32_t* second, Count count, double* sums) {
  sum_rows<3>(count, sums, [=](auto read) {
    const auto a = read(first) == read(truth), b = read(second) == read(truth);
    return Terms<3>{{convert<double>(-a), convert<double>(-b), convert<double>(-(a & b))}};
  });
}

}  // namespace

const TrialKernels TrialKernels::METRICORE_LEVEL = {sum_block_units, count_right_rows};

}  // namespace metricore
