#include "metricore/kernels/bracket.hpp"

#include "metricore/kernels/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWidth = kLanes<double>;

/// Calls `visit(read, present)` for each vector of rows, with a bit for each lane that holds one.
template <class Visit>
void for_each_vector(Count count, Visit visit) {
  Count row = 0;
  for (; row + kWidth <= count; row += kWidth) visit(WholeVector{row}, ~0ull);
  if (row < count) visit(PartialVector{row, count - row}, (1ull << (count - row)) - 1);
}

void count_rows(const double* values, Count count, Bracket bracket, double* tallies) {
  Vector<std::int64_t> counts[kEverything] = {};
  const auto visit = [&](Doubles value) {
    counts[kBelowLow] -= value < bracket.low;
    counts[kUpToLow] -= value <= bracket.low;
    counts[kBelowHigh] -= value < bracket.high;
    counts[kUpToHigh] -= value <= bracket.high;
  };
  Count row = 0;
  for (; row + kWidth <= count; row += kWidth) visit(load(values + row));
  if (row < count) visit(load_partial(values + row, count - row, __builtin_nan("")));
  for (int tally = 0; tally < kBracketTallies; ++tally) {
    tallies[tally] = tally == kEverything ? count : sum_lanes(counts[tally]);
    tallies[kBracketTallies + tally] = 0;
  }
}

void weigh_rows(WeightedValues<const double> rows, Bracket bracket, double* tallies) {
  for (int part = 0; part < 2; ++part) {
    sum_rows<kBracketTallies>(rows.count, tallies + part * kBracketTallies, [&](auto read) {
      // The leading 27 bits of weights of similar size add up without rounding.
      const Doubles whole = read(rows.weights), value = read(rows.values), none{};
      const Doubles lead = as<double>(as<std::uint64_t>(whole) >> 26 << 26);
      const Doubles weight = part == 0 ? lead : whole - lead;
      return Terms<kBracketTallies>{
          {value < bracket.low ? weight : none, value <= bracket.low ? weight : none,
           value < bracket.high ? weight : none, value <= bracket.high ? weight : none, weight}};
    });
  }
}

bool sift_rows(WeightedValues<const double> rows, Bracket bracket, WeightedValues<double>& inside,
               double* tallies) {
  const WeightedValues<double> out = inside;
  double* end = out.values + out.count;
  Doubles least_weight{};
  for_each_vector(rows.count, [&](auto read, std::uint64_t present) {
    const Doubles value = read(rows.values);
    const std::uint64_t chosen = to_bits((value > bracket.low) & (value < bracket.high)) & present;
    if (rows.weights) {
      const Doubles weight = read(rows.weights);
      least_weight = min(least_weight, weight);
      store_chosen(out.weights + (end - out.values), weight, chosen);
    }
    end = store_chosen(end, value, chosen);
  });
  inside.count = end - out.values;
  if (rows.weights) {
    weigh_rows(rows, bracket, tallies);
  } else {
    count_rows(rows.values, rows.count, bracket, tallies);
  }
  return !any(least_weight < 0.0);
}

}  // namespace

const BracketKernels BracketKernels::METRICORE_LEVEL = {sift_rows};

}  // namespace metricore
