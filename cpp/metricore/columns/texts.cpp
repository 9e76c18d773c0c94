#include "metricore/columns/texts.hpp"

#include <span>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

struct SortedText {
  std::uint64_t key;  // Eight of its bytes, the first one highest.
  std::int32_t number;
};

/// A radix sort that passes over the bytes in which all keys agree.
void sort_by_key(std::span<SortedText> items, SortedText* spare) {
  std::uint64_t varying = 0;
  for (const SortedText& item : items) varying |= item.key ^ items[0].key;
  SortedText* from = items.data();
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xff) == 0) continue;
    const std::span source(from, items.size());
    std::uint32_t next[256] = {};
    for (const SortedText& item : source) ++next[item.key >> shift & 0xff];
    for (std::uint32_t start = 0; std::uint32_t& count : next) start += std::exchange(count, start);
    for (const SortedText& item : source) spare[next[item.key >> shift & 0xff]++] = item;
    std::swap(from, spare);
  }
  if (from != items.data()) std::copy_n(from, items.size(), items.data());
}

/// The strings agree in their first `depth` bytes, if zeros stand for those that they lack.
void sort_texts(const Texts& texts, std::span<SortedText> items, SortedText* spare,
                std::size_t depth) {
  constexpr std::size_t kFewestForRadix = 64, kDeepest = 1024;
  for (SortedText& item : items) {
    const std::string_view text = texts[item.number];
    item.key = depth < text.size() ? __builtin_bswap64(Text::word_at(text.data() + depth)) : 0;
  }
  if (items.size() < kFewestForRadix || depth == kDeepest) {
    std::ranges::sort(items, [&](const SortedText& a, const SortedText& b) {
      return a.key != b.key ? a.key < b.key : texts[a.number] < texts[b.number];
    });
    return;
  }
  sort_by_key(items, spare);
  std::vector<std::span<SortedText>> ties;
  for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && items[end].key == items[first].key) ++end;
    if (end - first > 1) ties.push_back(items.subspan(first, end - first));
  }
  if (ties.empty()) return;
  const Count count = std::ssize(ties);
  ThreadPool(items.size()).run_spans(count, ceil_div(count, 256), [&](Count tie, Count end, int) {
    for (; tie < end; ++tie) {
      sort_texts(texts, ties[tie], spare + (ties[tie].data() - items.data()), depth + 8);
    }
  });
}

}  // namespace

void Texts::make_room(std::size_t bytes, Count length) {
  if (bytes > UINT32_MAX || end_ + length > UINT32_MAX) {
    fail("A string may take 4 GB, and a column's distinct strings 32 GB. Pass shorter ones.");
  }
  Scratch<std::uint64_t> words(std::clamp<Count>(2 * (end_ + length), 64, UINT32_MAX));
  if (end_ > 1) std::copy(&words_[1], words_.data() + end_, &words[1]);
  words_ = std::move(words);
}

void Texts::write_order(std::int32_t* numbers) const {
  const Scratch<SortedText> items(size()), spare(size());
  for (std::int32_t number = 0; number < size(); ++number) items[number].number = number;
  sort_texts(*this, items, spare.data(), 0);
  std::ranges::transform(items, numbers, &SortedText::number);
}

}  // namespace metricore
