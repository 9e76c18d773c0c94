#include "metricore/kernels/ordering/key_ranges.hpp"

#include "metricore/simd/mask_bits.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Key>
void assign(const KeyPiece<Key>* pieces, Count piece_count, const Key* keys,
            const std::uint64_t* bits, Count count, Slot* ranges) {
  using Unsigned = std::make_unsigned_t<Key>;
  constexpr int lanes = kLanes<Key>, together = 2;
  constexpr int shift_bits = KeyPiece<Key>::kShiftBits, range_bits = KeyPiece<Key>::kRangeBits;
  static_assert(together * lanes <= kPadding);
  for (Count row = 0; row < count; row += together * lanes) {
    Vector<Key> values[together], lowest[together] = {};
    Vector<Unsigned> layout[together] = {};
    for (int part = 0; part < together; ++part) values[part] = load(keys + row + part * lanes);
    for (const KeyPiece<Key>* piece = pieces; piece < pieces + piece_count; ++piece) {
      const Vector<Key> its_lowest = splat(piece->lowest);
      const Vector<Unsigned> its_layout = splat<Unsigned>(piece->layout);
      for (int part = 0; part < together; ++part) {
        const auto is_below = values[part] < its_lowest;
        lowest[part] = is_below ? lowest[part] : its_lowest;
        layout[part] = is_below ? layout[part] : its_layout;
      }
    }
    for (int part = 0; part < together; ++part) {
      const Count first = row + part * lanes;
      const auto offset = as<Unsigned>(values[part]) - as<Unsigned>(lowest[part]);
      const auto shift = layout[part] & ((1 << shift_bits) - 1);
      const auto further = layout[part] >> shift_bits & ((1 << range_bits) - 1);
      auto range = (layout[part] >> (shift_bits + range_bits)) + min(offset >> shift, further);
      if (bits) {
        range = plus_one_where(from_bits<Unsigned>(bits[first / 64] >> first % 64), range + range);
      }
      store(ranges + first, convert<Slot>(range));
    }
  }
}

template <class Key>
TiedKeys strike_out(Key tie, const Key* keys, const std::uint64_t* bits, Count count,
                    std::uint64_t* kept) {
  constexpr int lanes = kLanes<Key>;
  TiedKeys tied{};
  const auto strike = [&](Count first, Count size) {
    MaskBits<Key> is_tied;
#pragma GCC unroll 32
    for (Count bit = 0; bit < size; bit += lanes) is_tied.set(bit, load(keys + first + bit) == tie);
    const std::uint64_t word = is_tied.word() & ~std::uint64_t{0} >> (64 - size);
    tied.all += __builtin_popcountll(word);
    tied.with_bit += __builtin_popcountll(word & bits[first / 64]);
    kept[first / 64] &= ~word;
  };
  Count first = 0;
  for (; first + 64 <= count; first += 64) strike(first, 64);
  if (first < count) strike(first, count - first);
  return tied;
}

template <class Key>
constexpr KeyRangeKernelsFor<Key> kFor = {assign<Key>, strike_out<Key>};

constexpr KeyRangeKernels kTable = {kFor<std::int32_t>, kFor<std::int64_t>};

}  // namespace

const KeyRangeKernels KeyRangeKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
