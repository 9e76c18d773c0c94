#include "metricore/columns/text_encoder.hpp"

#include <span>

#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

constexpr Count kFirstRoundRows = 64, kTextTaskRows = 32 * kTextBlockRows, kTasksPerWorker = 16;

}  // namespace

/// The strings of one task that the table lacks, each with a run of rows that have it.
struct alignas(64) TextEncoder::Unknown {
  struct Run {
    Count begin;
    std::uint32_t rows, hash;
  };

  void add(const Text& text, std::uint32_t hash, Count row) {
    Run* const last = runs.empty() ? nullptr : &runs.back();
    if (last && last->hash == hash && last->begin + last->rows == row &&
        texts.has_at(texts.last(), text)) {
      ++last->rows;
    } else {
      texts.append(text);
      Run& run = runs.emplace_back();
      run.begin = row, run.rows = 1, run.hash = hash;
    }
  }

  Texts texts;
  std::vector<Run> runs;
  std::string buffer;
};

TextEncoder::TextEncoder() { resize(7); }

void TextEncoder::encode(const TextRows& rows, Count count, std::int32_t* codes) {
  const ThreadPool pool(count, kTextTaskRows);
  const Count longest = kTextTaskRows * (pool.size() == 1 ? 1 : kTasksPerWorker * pool.size());
  std::vector<Unknown> unknowns(ceil_div(std::min(count, longest), kTextTaskRows));
  for (Count first = 0; first < count;) {
    // Rounds grow, so that a few classes are all known before many rows have been copied.
    const Count size =
        std::min(count - first, std::clamp(3 * rows_seen_, kFirstRoundRows, longest));
    pool.run_spans(size, kTextTaskRows, [&](Count begin, Count end, int) {
      Unknown& unknown = unknowns[begin / kTextTaskRows];
      unknown.texts.clear();
      unknown.runs.clear();
      Text texts[kTextBlockRows];
      for (; begin < end; begin += kTextBlockRows) {
        const Count block = std::min(kTextBlockRows, end - begin);
        rows(first + begin, block, texts, unknown.buffer);
        look_up(texts, first + begin, block, codes, unknown);
      }
    });
    for (Count task = 0; task < ceil_div(size, kTextTaskRows); ++task) add(unknowns[task], codes);
    first += size, rows_seen_ += size;
    if (size == longest) poll_interrupt();
  }
}

/// Each of three steps prefetches for the next, which follows some rows behind.
void TextEncoder::look_up(const Text* texts, Count begin, Count count, std::int32_t* codes,
                          Unknown& unknown) const {
  const Slot* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const int shift = shift_;
  std::uint32_t hashes[kTextBlockRows];
  Texts::Place places[kTextBlockRows];
  const auto hash_of = [&](Count row) {
    hashes[row] = texts[row].hash() >> 32;
    __builtin_prefetch(&slots[hashes[row] >> shift]);
  };
  const auto probe = [&](Count row) {
    const std::uint32_t hash = hashes[row];
    std::size_t at = hash >> shift;
    const auto is_other = [&] { return (slots[at].hash != hash) & (slots[at].place != 0); };
    at = (at + is_other()) & mask;  // The likeliest collision costs no branch.
    while (is_other()) at = (at + 1) & mask;
    places[row] = slots[at].place;
    const auto entry = reinterpret_cast<std::uintptr_t>(distinct_.entry(places[row]));
    const std::uintptr_t last_byte = entry + 7 + std::max(texts[row].size, Text::kHeadBytes);
    __builtin_prefetch(reinterpret_cast<const void*>(entry));
    __builtin_prefetch(reinterpret_cast<const void*>(last_byte));
  };
  const auto compare = [&](Count row) {
    Texts::Place place = places[row];
    if (place != 0 && !distinct_.has_at(place, texts[row])) [[unlikely]] {
      place = slot_of(texts[row], hashes[row]).place;
    }
    if (place != 0) {
      codes[begin + row] = distinct_.number_at(place);
    } else {
      unknown.add(texts[row], hashes[row], begin + row);
    }
  };
  constexpr Count kLag = 32;
  for (Count row = 0; row < count + 2 * kLag; ++row) {
    if (row < count) hash_of(row);
    if (row >= kLag && row - kLag < count) probe(row - kLag);
    if (row >= 2 * kLag) compare(row - 2 * kLag);
  }
}

void TextEncoder::add(const Unknown& unknown, std::int32_t* codes) {
  constexpr Count kAhead = 24;
  const Count count = std::ssize(unknown.runs);
  for (Count number = 0; number < count; ++number) {
    if (number + kAhead < count) {
      __builtin_prefetch(&slots_[unknown.runs[number + kAhead].hash >> shift_]);
    }
    const Unknown::Run& run = unknown.runs[number];
    const Text text = unknown.texts.text(number);
    Slot& slot = slot_of(text, run.hash);
    if (slot.place == 0) slot = {run.hash, distinct_.append(text)};
    const std::int32_t code = codes[run.begin] = distinct_.number_at(slot.place);
    if (run.rows > 1) std::fill_n(codes + run.begin, run.rows, code);
    // A collision costs a mispredicted branch, so a table that fits the cache is kept nearly empty.
    const bool is_small = slots_.size() < 65'536;
    if (distinct_.size() * (is_small ? 8 : 2) > slots_.size()) resize(32 - shift_ + 1 + is_small);
  }
}

/// The slot that has the string, or else the empty one that it belongs in.
inline TextEncoder::Slot& TextEncoder::slot_of(const Text& text, std::uint32_t hash) const {
  for (std::size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.place == 0 || (slot.hash == hash && distinct_.has_at(slot.place, text))) return slot;
  }
}

/// Slots are in the order of their hashes, so this goes through both tables from start to end.
void TextEncoder::resize(int bits) {
  const Scratch<Slot> old = std::exchange(slots_, Scratch<Slot>(Count{1} << bits));
  std::ranges::fill(slots_, Slot{0, 0});
  shift_ = 32 - bits;
  Count filled = 0;
  for (const Slot slot : old) old[filled] = slot, filled += slot.place != 0;
  for (const Slot slot : std::span(old.data(), filled)) {
    std::size_t at = slot.hash >> shift_;
    while (slots_[at].place != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace metricore
