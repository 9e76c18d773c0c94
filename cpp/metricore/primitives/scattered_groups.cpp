// Finds the groups where their rows are not adjacent.

#include <array>
#include <bit>
#include <utility>

#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/group_dealing.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore {
namespace {

constexpr Count kDealtBatchRows = 16'384;

/// Whether the first ids are whole numbers that a table with an entry for each would cover.
bool look_dense(const Column& ids) {
  Code offsets[kBlockRows];
  const Count count = std::min(kBlockRows, ids.size());
  return read_offsets(ids, 0, count, kWidestWindow, offsets) &&
         width_of(kernels<CodeKernels>().extremes(offsets, count)) <= widest_table(ids.size());
}

}  // namespace

/// A stable counting sort in two steps: into piles of whole groups, and then within each pile.
void Groups::gather(const Column& ids) {
  const Count count = ids.size();
  if (count > UINT32_MAX) {
    refuse(ids.name(), " is out of order, and has over ", UINT32_MAX,
           " rows. Sort the rows by it.");
  }
  pile_of_row_ = Scratch<std::uint8_t>(count);
  places_ = Scratch<std::uint32_t>(count);
  const auto piles =
      static_cast<std::uint64_t>(std::min(ceil_div(count, kDealtBatchRows), kMostGroupPiles));
  const int pile_bits = std::bit_width(piles - 1);
  // Either leaves the number of each row's group within its batch where the row's place will be.
  const std::vector<Count> batch_starts =
      look_dense(ids) ? deal_codes(ids, pile_bits) : deal_hashes(ids, pile_bits);

  starts_.assign(ids_.size() + 1, count);
  Team(count).run(batches(), [&](Count batch, int) {
    const Count first = first_groups_[batch], start = batch_starts[batch];
    const std::span places(&places_[start], batch_starts[batch + 1] - start);
    std::vector<std::uint32_t> next(first_groups_[batch + 1] - first);
    for (const std::uint32_t group : places) ++next[group];
    for (Count group = 0, place = 0; group < std::ssize(next); ++group) {
      if (next[group] == 0) refuse_changed_input();
      starts_[first + group] = start + place;
      place += std::exchange(next[group], place);
    }
    for (std::uint32_t& place : places) place = next[place]++;
  });
}

/// The high bits of a group's code are its pile.
std::vector<Count> Groups::deal_codes(const Column& ids, int pile_bits) {
  const LabelCodes codes(ids);
  const Code groups = codes.classes();
  const int shift = std::bit_width(static_cast<std::uint32_t>(groups - 1) >> pile_bits);
  ids_.reserve(groups);
  for (Code code = 0; code < groups; ++code) ids_.push_back(codes.label(code));
  for (Count group = 0; group < groups; group += Count{1} << shift) first_groups_.push_back(group);
  first_groups_.push_back(groups);

  const Scratch<Code> low_bits(ids.size());
  const Code mask = static_cast<Code>((Count{1} << shift) - 1);
  std::vector<Count> batch_starts =
      choose_piles([&](Count begin, Count count, std::uint8_t* piles) {
        Code* const block = codes.read(begin, count, &low_bits[begin]);
        std::transform(block, block + count, piles, [=](Code code) { return code >> shift; });
        std::transform(block, block + count, block, [=](Code code) { return code & mask; });
      });
  if (batch_starts.size() != first_groups_.size()) refuse_changed_input();
  deal([&](Count begin, Count, auto*) { return &low_bits[begin]; }, places_.data());
  return batch_starts;
}

/// Each pile's ids are numbered apart, in a table that fits in cache.
std::vector<Count> Groups::deal_hashes(const Column& ids, int pile_bits) {
  std::vector<Count> batch_starts =
      choose_piles([&](Count begin, Count count, std::uint8_t* piles) {
        LabelKey keys[kBlockRows];
        read_keys(ids, begin, count, keys);
        std::transform(keys, keys + count, piles, [=](LabelKey key) {
          return (key ^ key >> 29) * 0xbf58476d1ce4e5b9 >> 56 >> (8 - pile_bits);
        });
      });
  const Scratch<LabelKey> dealt(ids.size());
  const auto read = [&](Count begin, Count count, LabelKey* keys) {
    read_keys(ids, begin, count, keys);
    return keys;
  };
  deal(read, dealt.data());

  std::vector<std::vector<LabelKey>> distinct(batch_starts.size() - 1);
  Team(ids.size()).run(distinct.size(), [&](Count batch, int) {
    LabelIndex index;
    for (Count row = batch_starts[batch]; row < batch_starts[batch + 1]; ++row) {
      index.insert(dealt[row]);
      places_[row] = index.find(dealt[row]);
    }
    distinct[batch] = index.keys();
  });
  first_groups_ = {0};
  for (const std::vector<LabelKey>& keys : distinct) {
    for (const LabelKey key : keys) ids_.push_back(label_of(key, ids.type()));
    first_groups_.push_back(std::ssize(ids_));
  }
  return batch_starts;
}

template <class Choose>
std::vector<Count> Groups::choose_piles(const Choose& choose) {
  const Count count = pile_of_row_.size();
  deal_starts_.resize(ceil_div(count, kGroupSpanRows) * kMostGroupPiles);
  Team(count).run_spans(count, kGroupSpanRows, [&](Count first, Count end, int) {
    std::array<Count, kMostGroupPiles> sizes = {};
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const std::span piles(&pile_of_row_[begin], std::min(kBlockRows, end - begin));
      choose(begin, std::ssize(piles), piles.data());
      for (const std::uint8_t pile : piles) ++sizes[pile];
    }
    std::ranges::copy(sizes, &deal_starts_[first / kGroupSpanRows * kMostGroupPiles]);
  });
  std::vector<Count> batch_starts = {0};
  for (Count pile = 0, start = 0; pile < kMostGroupPiles; ++pile) {
    for (Count at = pile; at < std::ssize(deal_starts_); at += kMostGroupPiles) {
      start += std::exchange(deal_starts_[at], start);
    }
    if (start > batch_starts.back()) batch_starts.push_back(start);
  }
  return batch_starts;
}

}  // namespace metricore
