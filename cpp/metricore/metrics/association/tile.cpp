#include "metricore/metrics/association/tile.hpp"

#include <algorithm>

#include "metricore/kernels/association/common_bits.hpp"
#include "metricore/primitives/two_classes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::association {
namespace {

static_assert(Tile::kBaskets <= 64 * CommonBitKernels::kMostWords);

// Up to here a list is as quick to intersect as a bitset. Beyond, a bitset takes at most 64 bytes
// for each basket that holds the item.
constexpr Count kLongestList = 32;

/// The 64 bits from `position` on. The word after them must exist.
std::uint64_t bits_from(const std::uint64_t* bits, Count position) {
  const Count word = position / 64, shift = position % 64;
  return bits[word] >> shift | bits[word + 1] << 1 << (63 - shift);
}

[[noreturn]] void fail_on_bad_values(const Matrix& baskets) {
  require_finite(baskets);
  find_bad_cells(baskets, [](double value) { return value != 0 && value != 1; })
      .fail_if_any(baskets, "non-binary",
                   "Pass 0 and 1, as from baskets > 0. For a table with a row per basket and item, "
                   "name its columns in basket and item.");
  fail_on_changed_input();
}

}  // namespace

std::uint64_t* Tile::clear_bitsets(Count bitsets, Count baskets) {
  constexpr Count step = CommonBitKernels::kWordStep;
  words_ = ceil_div(baskets, 64 * step) * step;
  stride_ = words_ + 8;  // A power of two would send all bitsets to the same few lines of cache.
  std::uint64_t* const bits = bits_.at_least(bitsets * stride_);
  std::fill_n(bits, bitsets * stride_, 0);
  return bits;
}

void Tile::fill(const ItemLists& baskets, Count begin, Count count, std::span<const Item> slot_of,
                Count slots) {
  reader_.read(baskets, begin, count);
  holders_.assign(slots, {});
  for (const Item item : reader_.all_items()) ++holders_[slot_of[item]].size;

  Count bitsets = 0, listed = 0;
  for (const Holders& holders : holders_) {
    holders.size > kLongestList ? ++bitsets : listed += holders.size;
  }
  std::uint64_t* bits = clear_bitsets(bitsets, count);
  Basket* list = lists_.at_least(listed);
  for (Holders& holders : holders_) {
    if (holders.size > kLongestList) {
      holders = {.bits = std::exchange(bits, bits + stride_)};
    } else {
      holders = {.list = std::exchange(list, list + holders.size)};
    }
  }

  for (Count basket = 0; basket < count; ++basket) {
    for (const Item item : reader_[basket]) {
      Holders& holders = holders_[slot_of[item]];
      if (holders.bits) {
        holders.bits[basket / 64] |= std::uint64_t{1} << basket % 64;
      } else if (holders.size == 0 || holders.list[holders.size - 1] != basket) {
        holders.list[holders.size++] = static_cast<Basket>(basket);
      }
    }
  }
}

void Tile::fill(const Matrix& baskets, Count begin, Count count) {
  std::uint64_t* const bits = clear_bitsets(baskets.columns(), count);
  holders_.resize(baskets.columns());
  for (Count item = 0; item < baskets.columns(); ++item) holders_[item] = {bits + item * stride_};
  const bool is_binary = baskets.is_row_major() ? fill_by_row(baskets, begin, count)
                                                : fill_by_column(baskets, begin, count);
  if (!is_binary) fail_on_bad_values(baskets);
}

bool Tile::fill_by_column(const Matrix& baskets, Count begin, Count count) {
  return with_matcher(baskets.type(), [&]<class Label>(MatchLabels<Label> match) {
    const Scratch<Label> buffer(count);
    for (Count item = 0; item < baskets.columns(); ++item) {
      const Label* values = baskets.column(item).read(begin, count, buffer.data());
      if (!match(values, count, 1, 0, holders_[item].bits)) return false;
    }
    return true;
  });
}

bool Tile::fill_by_row(const Matrix& baskets, Count begin, Count count) {
  const Count width = baskets.columns();
  const auto transpose = kernels<CommonBitKernels>().transpose;
  return with_matcher(baskets.type(), [&]<class Label>(MatchLabels<Label> match) {
    const Scratch<Label> buffer(std::min<Count>(count, 64) * width);
    std::vector<std::uint64_t> cells(width + 2);  // Of 64 baskets, one after another.
    for (Count first = 0; first < count; first += 64) {
      const Count height = std::min<Count>(64, count - first);
      const Label* values = baskets.read_rows(begin + first, height, buffer.data());
      if (!match(values, height * width, 1, 0, cells.data())) return false;
      for (Count left = 0; left < width; left += 64) {
        alignas(64) std::uint64_t square[64] = {};
        for (Count row = 0; row < height; ++row) {
          square[row] = bits_from(cells.data(), row * width + left);
        }
        transpose(square);
        for (Count item = left; item < std::min(width, left + 64); ++item) {
          holders_[item].bits[first / 64] = square[item - left];
        }
      }
    }
    return true;
  });
}

Count Tile::count_holding(std::span<const Item> slots) {
  const Holders* rarest = nullptr;
  bitsets_.clear();
  for (const Item slot : slots) {
    const Holders& holders = holders_[slot];
    if (holders.bits) {
      bitsets_.push_back(holders.bits);
    } else if (!rarest || holders.size < rarest->size) {
      rarest = &holders;
    }
  }
  if (rarest) return count_among(*rarest, slots);
  return kernels<CommonBitKernels>().count(bitsets_.data(), std::ssize(bitsets_), words_);
}

Count Tile::count_among(const Holders& rarest, std::span<const Item> slots) const {
  Basket left[kLongestList];
  Count size = std::copy_n(rarest.list, rarest.size, left) - left;
  for (const Item slot : slots) {
    const Holders& holders = holders_[slot];
    if (&holders == &rarest) continue;
    Count kept = 0;
    for (Count at = 0, other = 0; at < size && (holders.bits || other < holders.size);) {
      const Basket basket = left[kept] = left[at];
      if (holders.bits) {
        kept += holders.bits[basket / 64] >> basket % 64 & 1;
        ++at;
      } else {  // A merge without branches, which could not be predicted.
        const Basket listed = holders.list[other];
        kept += basket == listed;
        at += basket <= listed;
        other += listed <= basket;
      }
    }
    size = kept;
  }
  return size;
}

}  // namespace metricore::association
