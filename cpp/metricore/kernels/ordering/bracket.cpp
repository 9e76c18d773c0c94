#include "metricore/kernels/ordering/bracket.hpp"

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

/// The values, with NaN in spare lanes, where no comparison holds.
Doubles values_of(const double* values, WholeVector read) { return read(values); }

Doubles values_of(const double* values, PartialVector read) {
  return load_partial(values + read.row, read.count, __builtin_nan(""));
}

std::uint64_t lanes_inside(Doubles value, Bracket bracket) {
  return bits_in_all(value > bracket.low, value < bracket.high);
}

void filter_unweighted(const double* values, Count count, Bracket bracket,
                       WeightedValues<double>& inside, double* tallies) {
  Vector<std::int64_t> below_low{}, up_to_low{}, up_to_high{};
  double* const begin = inside.values + inside.count;
  double* end = begin;
  for_each_row_vector(count, [&](auto read) {
    const Doubles value = values_of(values, read);
    below_low = value < bracket.low ? below_low + 1 : below_low;
    up_to_low = value <= bracket.low ? up_to_low + 1 : up_to_low;
    up_to_high = value <= bracket.high ? up_to_high + 1 : up_to_high;
    end = store_chosen(end, value, lanes_inside(value, bracket));
  });
  inside.count += end - begin;
  tallies[kBelowLow] = sum_lanes(below_low);
  tallies[kUpToLow] = sum_lanes(up_to_low);
  tallies[kBelowHigh] = tallies[kUpToLow] + (end - begin);
  tallies[kUpToHigh] = sum_lanes(up_to_high);
  tallies[kEverything] = count;
  for (int tally = 0; tally < kBracketTallies; ++tally) tallies[kBracketTallies + tally] = 0;
}

void weigh_rows(WeightedValues<const double> rows, Bracket bracket, double* tallies) {
  sum_rows<2 * kBracketTallies>(rows.count, tallies, [&](auto read) {
    const Doubles weight = read(rows.weights), value = read(rows.values);
    // The leading 27 bits of weights of similar size add up without rounding.
    const Doubles lead = as<double>(as<std::uint64_t>(weight) >> 26 << 26);
    Terms<2 * kBracketTallies> terms;
    const auto tally = [&](BracketTally index, auto holds) {
      terms.of[index] = holds ? lead : Doubles{};
      terms.of[kBracketTallies + index] = holds ? weight - lead : Doubles{};
    };
    tally(kBelowLow, value < bracket.low);
    tally(kUpToLow, value <= bracket.low);
    tally(kBelowHigh, value < bracket.high);
    tally(kUpToHigh, value <= bracket.high);
    tally(kEverything, true);
    return terms;
  });
}

bool filter_rows(WeightedValues<const double> rows, Bracket bracket, WeightedValues<double>& inside,
                 double* tallies) {
  if (!rows.weights) {
    filter_unweighted(rows.values, rows.count, bracket, inside, tallies);
    return true;
  }
  WeightedValues<double> out = inside;
  Doubles least_weight{};
  for_each_row_vector(rows.count, [&](auto read) {
    const Doubles value = values_of(rows.values, read), weight = read(rows.weights);
    const std::uint64_t chosen = lanes_inside(value, bracket);
    least_weight = min(least_weight, weight);
    store_chosen(out.weights + out.count, weight, chosen);
    out.count = store_chosen(out.values + out.count, value, chosen) - out.values;
  });
  inside = out;
  weigh_rows(rows, bracket, tallies);
  return !any(least_weight < 0.0);
}

}  // namespace

const BracketKernels BracketKernels::METRICORE_LEVEL = {filter_rows};

}  // namespace metricore
