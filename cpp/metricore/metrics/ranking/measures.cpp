#include "metricore/metrics/ranking/measures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/interrupt.hpp"

namespace metricore::ranking {
namespace {

/// Once the chance of reading on is below this, the rest cannot change a double.
constexpr double kNegligible = 0x1p-60;

/// How many of the tie's ranks are among the first `k`. Zero or less if none is.
Count ranks_within(const Tie& tie, Count k) { return std::min(tie.size, k - tie.above); }

double gain_of(double grade, Gain gain) {
  if (gain == Gain::linear) return grade;
  if (grade < 63 && grade == static_cast<int>(grade)) {
    return (Count{1} << static_cast<int>(grade)) - 1;
  }
  return grade < 1 ? std::expm1(grade * std::numbers::ln2) : std::exp2(grade) - 1;
}

double mean_gain(std::span<const double> grades, Gain gain) {
  CompensatedSum sum;
  for (const double grade : grades) sum.add(gain_of(grade, gain));
  return sum.value() / std::ssize(grades);
}

/// The mean of `worth(rank)` for the first relevant item, which is worth nothing below rank `k`.
template <class Worth>
double at_first_hit(const JudgedList& list, Count k, const Worth& worth) {
  if (list.ties.empty()) return 0;
  const Tie& tie = list.ties.front();
  CompensatedSum sum;
  double none_yet = 1;
  for (Count passed = 0; passed < ranks_within(tie, k) && none_yet > kNegligible; ++passed) {
    const double left = tie.size - passed;
    sum.add(none_yet * (tie.relevant / left) * worth(tie.above + passed + 1));
    none_yet *= (left - tie.relevant) / left;
  }
  return sum.value();
}

/// Writes the chance that a reader who comes to the tie stops at each of its first `places`.
/// `reach` is working memory of the same size.
///
/// The irrelevant items stop nobody. The others are put in one by one, each at a random place,
/// which is before, at or after the place in question. All terms are positive: no digits cancel.
void stop_chances(std::span<const double> grades, Count relevant, double scale, Count places,
                  double* stop, double* reach) {
  std::fill_n(stop, places, 0.0);
  std::fill_n(reach, places, 1.0);
  Count size = std::ssize(grades) - relevant;
  double passes_all = 1;
  for (const double grade : grades) {
    if (grade == 0) continue;
    const double stops = gain_of(grade, Gain::exponential) * scale, passes = 1 - stops;
    const double orders = ++size;
    for (Count place = std::min(size, places) - 1; place > 0; --place) {
      const double before = place * passes, after = size - place - 1;
      stop[place] =
          (before * stop[place - 1] + stops * reach[place] + after * stop[place]) / orders;
      reach[place] = (before * reach[place - 1] + (after + 1) * reach[place]) / orders;
    }
    stop[0] = (stops + (size - 1) * stop[0]) / orders;
    // A longer tie has one more place to reach, which lies past all items so far.
    passes_all *= passes;
    if (size < places) reach[size] = passes_all;
    if (size % 4096 == 0) poll_interrupt();
  }
}

}  // namespace

Discounts::Discounts(Count depth) : values_(depth) {
  for (Count above = 0; above < depth; ++above) values_[above] = 1 / std::log2(above + 2.0);
}

// The terms are those of the ideal sum below, so that a perfect order gets exactly 1.
double discounted_gain(const JudgedList& list, Count k, Gain gain, const Discounts& discounts) {
  CompensatedSum sum;
  for (const Tie& tie : list.ties) {
    if (tie.above >= k) break;
    if (tie.size == 1) {
      sum.add(gain_of(list.gains[tie.above], gain) * discounts.with_above(tie.above));
      continue;
    }
    const double mean = mean_gain(list.gains_of(tie), gain);
    for (Count place = 0; place < ranks_within(tie, k); ++place) {
      sum.add(mean * discounts.with_above(tie.above + place));
    }
  }
  return sum.value();
}

double ideal_gain(std::span<const double> ideal, Count k, Gain gain, const Discounts& discounts) {
  CompensatedSum best;
  for (Count above = 0; above < std::min<Count>(std::ssize(ideal), k); ++above) {
    best.add(gain_of(ideal[above], gain) * discounts.with_above(above));
  }
  return best.value();
}

double normalized_gain(const JudgedList& list, double best, Count k, Gain gain,
                       const Discounts& discounts) {
  // The mean of a tie's fractions may round up.
  return std::min(discounted_gain(list, k, gain, discounts) / best, 1.0);
}

double hits(const JudgedList& list, Count k) {
  Count found = 0;
  for (const Tie& tie : list.ties) {
    if (tie.above >= k) break;
    if (tie.last_rank() > k) return found + double(tie.relevant) * ranks_within(tie, k) / tie.size;
    found += tie.relevant;
  }
  return found;
}

double precision_sum(const JudgedList& list, Count k) {
  CompensatedSum sum;
  Count found = 0;
  for (const Tie& tie : list.ties) {
    if (tie.above >= k) break;
    if (tie.size == 1) {
      sum.add((found + 1.0) / tie.last_rank());
    } else {
      // The chance that a place holds a relevant item, and that another one then does too.
      const double chance = double(tie.relevant) / tie.size;
      const double also = (tie.relevant - 1.0) / (tie.size - 1);
      for (Count place = 0; place < ranks_within(tie, k); ++place) {
        sum.add(chance * (found + 1 + place * also) / (tie.above + place + 1));
      }
    }
    found += tie.relevant;
  }
  return sum.value();
}

double any_hit(const JudgedList& list, Count k) {
  const bool is_sure = !list.ties.empty() && list.ties[0].last_rank() - list.ties[0].relevant < k;
  return is_sure ? 1 : std::min(at_first_hit(list, k, [](Count) { return 1.0; }), 1.0);
}

double reciprocal_rank(const JudgedList& list, Count k) {
  return at_first_hit(list, k, [](Count rank) { return 1.0 / rank; });
}

double preference_sum(const JudgedList& list, Count irrelevant) {
  CompensatedSum sum;
  Count found = 0;
  for (const Tie& tie : list.ties) {
    // A relevant item is equally likely to follow 0, 1, ... or all of the tie's irrelevant ones.
    const Count ahead_of = irrelevant - (tie.above - found), places = tie.size - tie.relevant + 1;
    found += tie.relevant;
    if (irrelevant == 0) continue;
    if (ahead_of <= 0) break;
    const double counted = std::min(places, ahead_of);
    sum.add(tie.relevant * (counted / places) * (ahead_of - (counted - 1) / 2));
  }
  return irrelevant == 0 ? found : sum.value() / irrelevant;
}

double expected_reciprocal_rank(const JudgedList& list, Count k, double max_grade,
                                Scratch<double>& memory) {
  const double scale = std::exp2(-max_grade);
  CompensatedSum sum;
  double reach = 1;
  for (const Tie& tie : list.ties) {
    if (tie.above >= k || reach < kNegligible) break;
    const std::span<const double> grades = list.gains_of(tie);
    const double mean_stop = mean_gain(grades, Gain::exponential) * scale;
    if (tie.size == 1) {
      sum.add(reach * mean_stop / tie.last_rank());
      reach *= 1 - mean_stop;
      continue;
    }
    // By Maclaurin's inequality, at most (1 - mean_stop)^n of the readers pass n places.
    const double needed = 1 - std::log(kNegligible) / mean_stop;
    const auto places = static_cast<Count>(std::min<double>(ranks_within(tie, k), needed));
    double* const stop = memory.at_least(2 * places);
    stop_chances(grades, tie.relevant, scale, places, stop, stop + places);
    for (Count place = 0; place < places; ++place) {
      sum.add(reach * stop[place] / (tie.above + place + 1));
    }
    for (const double grade : grades) reach *= 1 - gain_of(grade, Gain::exponential) * scale;
  }
  return sum.value();
}

}  // namespace metricore::ranking
