#include <map>
#include <numeric>

#include "metricore/kernels/classification/sparse_keys.hpp"
#include "metricore/kernels/common/codes.hpp"
#include "metricore/kernels/common/elementary.hpp"
#include "metricore/kernels/common/label_bits.hpp"
#include "metricore/kernels/files/text_positions.hpp"
#include "metricore/kernels/ordering/key_ranges.hpp"
#include "metricore/kernels/ordering/key_ranks.hpp"
#include "metricore/kernels/ranking/top_scores.hpp"
#include "metricore/kernels/streaming/border_sides.hpp"
#include "metricore/kernels/streaming/value_checks.hpp"
#include "metricore/kernels/thresholds/row_blocks.hpp"
#include "metricore/primitives/groups.hpp"
#include "metricore/primitives/moments.hpp"
#include "metricore/primitives/quantile.hpp"
#include "metricore/primitives/read_once.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

TEST_CASE("a column is read backwards, with gaps and as packed bits") {
  const std::vector<std::int16_t> stored = Random().below<std::int16_t>(300, 1000);
  const auto* const bytes = reinterpret_cast<const std::byte*>(stored.data());
  const Column backwards("", ElementType::int16, Chunk{bytes + 598, -6, 100});
  const Column bits("", ElementType::bit, Chunk{bytes, 0, 100, 0, 3});
  double buffer[100];
  const double* values = backwards.read(0, 100, buffer);
  for (Count row = 0; row < 100; ++row) CHECK_EQ(values[row], stored[299 - 3 * row]);
  values = bits.read(0, 100, buffer);
  for (Count row = 0; row < 100; ++row) {
    CHECK_EQ(values[row], stored[(row + 3) / 16] >> (row + 3) % 16 & 1);
  }
}

TEST_CASE("groups keep the order of their rows") {
  Random random;
  for_each_size([&](Count rows) {
    for (const Count spacing : {Count{1}, Count{1} << 40}) {  // A table, and hashes.
      std::vector<Count> ids = random.below<Count>(rows, 1 + rows / 7);
      for (Count& id : ids) id *= spacing;
      std::vector<Count> order(rows);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](Count row) { return ids[row]; });
      const auto by_id = [&] {
        const Groups groups(column(ids));
        const Scratch<Count> numbers = groups.row_numbers();
        std::map<Count, Count> group_of;
        for (Count group = 0; group < groups.size(); ++group) {
          group_of[std::get<Count>(groups.id(group))] = group;
        }
        Values listed;
        for (const auto& [id, group] : group_of) {
          const Count* const starts = &groups.starts()[group];
          listed.insert(listed.end(), numbers.begin() + starts[0], numbers.begin() + starts[1]);
        }
        return listed;
      };
      check_everywhere(by_id, Values(order.begin(), order.end()), 0);
    }
  });
}

TEST_CASE("a quantile is where the sorted weights reach the share") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    constexpr double kShare = 0.3141592;
    const Values values = random.between(rows, -5, 5);
    std::map<double, double> sorted;
    for (Count row = 0; row < rows; ++row) sorted[values[row]] += weights.values[row];
    auto point = sorted.begin();
    for (double left = kShare * weights.total(); (left -= point->second) > 0;) ++point;
    const auto read = [&](Count begin, Count, double*) { return &values[begin]; };
    check_everywhere([&] { return Values{quantile(rows, read, weights.given(), kShare)}; },
                     {point->first}, 0);
  });
}

TEST_CASE("moments are sums about the mean") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const std::vector<float> x = random.between<float>(rows, 10, 20);
    const std::vector<Count> y = random.below<Count>(rows, 9);
    const double x_mean = weights.sum([&](Count row) { return x[row]; }) / weights.total();
    const double y_mean = weights.sum([&](Count row) { return y[row]; }) / weights.total();
    const auto compute = [&] {
      const JointMoments joint = joint_moments_of(column(x), column(y), weights.given());
      return Values{joint.first.mean.rounded, moments_of(column(x), weights.given()).squares,
                    joint.products};
    };
    check_everywhere(
        compute,
        {x_mean, weights.sum([&](Count row) { return std::pow(x[row] - x_mean, 2); }),
         weights.sum([&](Count row) { return (x[row] - x_mean) * (y[row] - y_mean); })},
        1e-11);
  });
}

TEST_CASE("the vector logarithm, exponential and power agree with the C library") {
  const Values x = Random().between(1024, 0, 30);
  const std::function<double(double)> functions[] = {
      [](double v) { return std::log(v); }, [](double v) { return std::log1p(v); },
      [](double v) { return std::exp(v); }, [](double v) { return std::expm1(v); },
      [](double v) { return std::pow(v, 1.7); }};
  Values expected;
  for (const auto& function : functions) {
    for (const double value : x) expected.push_back(function(value));
  }
  const auto compute = [&] {
    Values table(expected.size());
    kernels<ElementaryKernels>().tabulate(x.data(), std::ssize(x), 1.7, table.data());
    return table;
  };
  check_everywhere(compute, expected, 1e-14);
}

TEST_CASE("reading once meets every byte") {
  Random random;
  for_each_size([&](Count rows) {
    const auto bytes = random.below<std::uint8_t>(rows, 256);
    check_everywhere([&] { return Values{1.0 * read_once(bytes)}; },
                     {1.0 * std::accumulate(bytes.begin(), bytes.end(), 0, std::bit_xor{})}, 0);
  });
}

/// The rows that pass, in their order.
Values rows_where(Count rows, const std::function<bool(Count)>& passes) {
  Values found;
  for (Count row = 0; row < rows; ++row) {
    if (passes(row)) found.push_back(row);
  }
  return found;
}

using BitSet = std::vector<std::uint64_t>;

Values rows_set_in(const BitSet& bits) {
  return rows_where(64 * bits.size(), [&](Count row) { return bits[row / 64] >> row % 64 & 1; });
}

/// Calls `check(rows, random)` for the sizes that a kernel gets.
void for_each_short_size(const std::function<void(Count, Random&)>& check) {
  Random random;
  for (const Count rows : kShortSizes) {
    CAPTURE(rows);
    check(rows, random);
  }
}

/// `holds()` must be `expected` at every CPU level.
void check_answer(const std::function<bool()>& holds, bool expected) {
  check_everywhere([&] { return Values{1.0 * holds()}; }, {1.0 * expected}, 0);
}

template <class Label>
void check_offsets(LabelOffsets<Label> CodeKernels::* kernel) {
  for_each_short_size([&](Count rows, Random& random) {
    auto labels = random.below<Label>(rows, 3);
    std::vector<Code> offsets(rows);
    const auto fit = [&] {
      return (kernels<CodeKernels>().*kernel)(labels.data(), rows, {0, 1023}, offsets.data());
    };
    check_answer(fit, true);
    CHECK_UNARY(std::ranges::equal(offsets, labels));
    for (const double stray : {0.5, -1.0, 0x1p31, 0x1p32, 0x1p32 + 512, -0x1p32, 0x1p63, -0x1p63,
                               HUGE_VAL, -HUGE_VAL, std::nan("")}) {
      CAPTURE(stray);
      labels[rows / 2] = static_cast<Label>(stray);
      check_answer(fit, false);
    }
  });
}

TEST_CASE("a label is outside a window even if its low bits are inside") {
  check_offsets(&CodeKernels::offsets_float);
  check_offsets(&CodeKernels::offsets_double);
}

template <class Label>
void check_matches(MatchLabels<Label> LabelBitKernels::* kernel) {
  for_each_short_size([&](Count rows, Random& random) {
    auto labels = random.below<Label>(rows, 2);
    BitSet bits(ceil_div(rows, 64));
    const auto match = [&] {
      return (kernels<LabelBitKernels>().*kernel)(labels.data(), rows, 1, 0, bits.data());
    };
    check_everywhere([&] { return match() ? rows_set_in(bits) : Values{-1}; },
                     rows_where(rows, [&](Count row) { return labels[row] == 1; }), 0);
    labels[rows / 2] = -1;
    check_answer(match, false);
  });
}

TEST_CASE("labels of two classes become a bit each") {
  check_matches(&LabelBitKernels::match_int8);
  check_matches(&LabelBitKernels::match_int32);
  check_matches(&LabelBitKernels::match_int64);
  check_matches(&LabelBitKernels::match_float);
  check_matches(&LabelBitKernels::match_double);
}

TEST_CASE("weights other than zero get a bit") {
  for_each_short_size([](Count rows, Random& random) {
    const Values weights = random.below<double>(rows, 3);
    const auto compute = [&] {
      BitSet bits(ceil_div(rows, 64));
      kernels<BlockKernels>().inspect_weights(weights.data(), rows, bits.data());
      return rows_set_in(bits);
    };
    check_everywhere(compute, rows_where(rows, [&](Count row) { return weights[row] != 0; }), 0);
  });
}

TEST_CASE("one value fails the checks of its block") {
  for_each_short_size([](Count rows, Random& random) {
    Values values = random.below<double>(rows, 2);
    const auto checks = [] { return kernels<ValueCheckKernels>(); };
    for (const double value : {1.0, 0.5, 2.0, -1.0, std::nan("")}) {
      CAPTURE(value);
      values[rows / 2] = value;
      check_answer([&] { return checks().are_between(values.data(), rows, 0, 1); },
                   value >= 0 && value <= 1);
      check_answer([&] { return checks().are_either(values.data(), rows, 0, 1); }, value == 1);
      check_answer([&] { return checks().are_whole(values.data(), rows); },
                   value == std::floor(value));
    }
  });
}

TEST_CASE_TEMPLATE("the keys of a tie are struck out", Key, std::int32_t, std::int64_t) {
  for_each_short_size([](Count rows, Random& random) {
    const auto keys = random.below<Key>(rows + kPadding, 3);
    const BitSet even_rows(ceil_div(rows, 64), 0x5555555555555555);
    const auto count_tied = [&](Count step) {
      return 1.0 * rows_where(rows, [&](Count at) { return at % step == 0 && !keys[at]; }).size();
    };
    Values expected =
        rows_where(64 * even_rows.size(), [&](Count row) { return row >= rows || keys[row] != 0; });
    expected.insert(expected.end(), {count_tied(1), count_tied(2)});
    const auto compute = [&] {
      const KeyRangeKernelsFor<Key>& kernel = kernels<KeyRangeKernels>();
      BitSet kept(even_rows.size(), ~std::uint64_t{0});
      const TiedKeys tied = kernel.strike_out(0, keys.data(), even_rows.data(), rows, kept.data());
      Values found = rows_set_in(kept);
      found.insert(found.end(), {1.0 * tied.all, 1.0 * tied.with_bit});
      return found;
    };
    check_everywhere(compute, expected, 0);
  });
}

TEST_CASE_TEMPLATE("keys outside a range are set aside", Key, std::int32_t, std::int64_t) {
  for_each_short_size([](Count rows, Random& random) {
    const auto keys = random.below<Key>(rows + kPadding, 10);
    Values expected(keys.begin(), keys.begin() + rows);
    std::ranges::stable_partition(expected, [](double key) { return key >= 3 && key <= 6; });
    const auto compute = [&] {
      const RankKernelsFor<Key>& kernel = kernels<RankKernels>();
      std::vector<Key> inside(keys.size()), outside(keys.size());
      const Count size = kernel.set_aside(keys.data(), rows, 3, 6, inside.data(), outside.data());
      std::copy_n(outside.begin(), rows - size, inside.begin() + size);
      return Values(inside.begin(), inside.begin() + rows);
    };
    check_everywhere(compute, expected, 0);
  });
}

TEST_CASE_TEMPLATE("a filter ranks queries among its keys", Key, std::int32_t, std::int64_t) {
  constexpr Slot kBins = 10 * kBinsPerFilterWord;  // Each number has a bin of its own.
  std::vector<Key> sorted;
  std::vector<std::uint32_t> words;
  for (Slot bin = 0; bin < kBins; ++bin) {
    if (bin % kBinsPerFilterWord == 0) words.push_back(sorted.size() << 16);
    if (bin % 3 != 0 && bin < kBins / 2) continue;
    sorted.push_back(bin);
    words.back() |= 1 << bin % kBinsPerFilterWord;
  }
  const Slot size = sorted.size();
  sorted.resize(size + kPadding, std::numeric_limits<Key>::max());
  for_each_short_size([&](Count rows, Random& random) {
    if (rows > kQueryBlock) return;
    const auto bins = random.below<Slot>(rows + kPadding, kBins);
    const std::vector<Key> queries(bins.begin(), bins.end());
    double expected = 0;
    for (Count row = 0; row < rows; ++row) {
      for (const Key key : sorted) expected += (key < queries[row]) + (key <= queries[row]);
    }
    const auto compute = [&] {
      const RankKernelsFor<Key>& kernel = kernels<RankKernels>();
      const FilteredKeys<Key> filtered = {sorted.data(), size, words.data()};
      return Values{1.0 * kernel.filter(filtered, queries.data(), bins.data(), rows)};
    };
    check_everywhere(compute, {expected}, 0);
  });
}

TEST_CASE_TEMPLATE("values go to their side of a border", T, float, std::int64_t, std::uint64_t) {
  constexpr Count kWords = 3, kRows = 64 * kWords;
  const auto values = Random().below<T>(kRows, 9);
  for (const bool wants_above : {false, true}) {
    const auto compute = [&] {
      const BorderKernelsFor<T>& kernel = kernels<BorderKernels>();
      std::vector<T> packed(kRows + kPadding), other_packed = packed;
      BitSet bits(kWords), other_bits = bits;
      BorderSide<T> side = {packed.data(), bits.data()};
      BorderSide<T> other = {other_packed.data(), other_bits.data()};
      kernel.separate(values.data(), kWords, 4, wants_above ? side : other,
                      wants_above ? other : side);
      const Values rows = rows_set_in(bits);
      REQUIRE_EQ(side.size, std::ssize(rows));
      for (Count at = 0; at < side.size; ++at) REQUIRE_EQ(packed[at], values[Count(rows[at])]);
      return rows;
    };
    const auto belongs = [&](Count row) { return wants_above ? values[row] > 4 : values[row] < 4; };
    check_everywhere(compute, rows_where(kRows, belongs), 0);
  }
}

template <class Score>
void check_top_scores(ScoreScans<Score> TopScoreKernels::* scans) {
  for_each_short_size([&](Count items, Random& random) {
    auto scores = random.below<Score>(items, 20);
    const BitSet every_fourth(ceil_div(items, 64), 0x1111111111111111);
    const Count rank = ceil_div(items, 3);
    auto falling = scores;
    std::ranges::sort(falling, std::greater{});
    const auto compute = [&] {
      const ScoreScans<Score>& kernel = kernels<TopScoreKernels>().*scans;
      std::vector<Score> spare(2 * (items + kItemsPerWord));
      std::vector<Count> kept(items + kItemsPerWord);
      Values kept_scores(kept.size());
      const Score floor = kernel.nth_highest(scores.data(), items, rank, spare.data());
      kept.resize(kernel.keep_from(scores.data(), items, floor, every_fourth.data(), kept.data(),
                                   kept_scores.data()));
      for (Count at = 0; at < std::ssize(kept); ++at) REQUIRE_EQ(kept_scores[at], scores[kept[at]]);
      return Values(kept.begin(), kept.end());
    };
    const auto is_kept = [&](Count at) { return at % 4 != 0 && scores[at] >= falling[rank - 1]; };
    check_everywhere(compute, rows_where(items, is_kept), 0);
  });
}

TEST_CASE("the top scores are those from the nth highest on") {
  check_top_scores(&TopScoreKernels::of_floats);
  check_top_scores(&TopScoreKernels::of_doubles);
}

TEST_CASE("two sorted lists of keys have their common multiples in common") {
  for_each_short_size([](Count limit, Random&) {
    const auto multiples = [=](Count step) {
      return rows_where(limit, [=](Count key) { return key % step == 0; });
    };
    const auto padded = [](const Values& values) {
      std::vector<SparseKey> keys(values.begin(), values.end());
      keys.resize(keys.size() + kSparseKeyPadding, kNoSparseKey);
      return keys;
    };
    const auto compute = [&] {
      const auto first = padded(multiples(2)), second = padded(multiples(3));
      std::vector<SparseKey> common(second.size());
      common.resize(kernels<SparseKeyKernels>().intersect(&first[0], &second[0], &common[0]));
      return Values(common.begin(), common.end());
    };
    check_everywhere(compute, multiples(6), 0);
  });
}

TEST_CASE("separators and the starts of words are found among any bytes") {
  const auto is_letter = [](int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  for_each_short_size([&](Count size, Random& random) {
    // Above 127, a plain char is negative on some systems only.
    const std::string_view separators = "\xa7\"\r\n";
    for (const double share : {0.0, 0.3, 1.0}) {
      auto bytes = random.below<std::uint8_t>(size, 256);
      for (auto& byte : bytes) byte = random.share() < share ? separators[byte % 4] : byte;
      const auto* const text = reinterpret_cast<const char*>(bytes.data());
      std::vector<std::uint32_t> room(size + kPositionPadding);
      std::uint32_t* const out = room.data();
      const auto finder = [] { return kernels<TextPositionKernels>(); };
      check_everywhere(
          [&] { return Values(out, finder().find_separators(text, size, separators[0], out)); },
          rows_where(size, [&](Count at) { return separators.find(text[at]) < 4; }), 0);
      const auto starts_word = [&](Count at) {
        const int before = at > 0 ? bytes[at - 1] : ' ';
        if (is_letter(before) || (before >= '0' && before <= '9')) return false;
        return is_letter(bytes[at]) || bytes[at] >= 0xc0;
      };
      check_everywhere([&] { return Values(out, finder().find_word_starts(text, size, out)); },
                       rows_where(size, starts_word), 0);
    }
  });
}

}  // namespace
}  // namespace metricore::tests
