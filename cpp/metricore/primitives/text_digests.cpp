#include "metricore/primitives/text_digests.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/common/blake2b.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// Digests a string in each lane. A message is never spelled out: each of its words joins the end
/// of one word of the string to the start of the next.
class TextDigester {
 public:
  explicit TextDigester(std::string_view prefix)
      : prefix_bytes_(prefix.size()),
        before_(Text::of(prefix).head[0] << (64 - 8 * prefix.size())) {}

  void digest(const Text* texts, Count count, std::uint64_t* low, std::uint64_t* high) {
    std::size_t longest = 0;
    for (Count lane = 0; lane < count; ++lane) longest = std::max(longest, texts[lane].size);
    if (longest > Text::kHeadBytes) return digest_long(texts, count, longest, low, high);
    for (Count lane = 0; lane < count; ++lane) {
      const auto [first, second] = texts[lane].head;
      lanes_.block[0][lane] = join(before_, first);
      lanes_.block[1][lane] = join(first, second);
      lanes_.block[2][lane] = join(second, 0);
      lanes_.bytes[lane] = prefix_bytes_ + texts[lane].size;
    }
    kernel_.digest_short(lanes_);
    std::copy_n(lanes_.state[0], count, low);
    std::copy_n(lanes_.state[1], count, high);
  }

 private:
  std::uint64_t join(std::uint64_t earlier, std::uint64_t later) const {
    return earlier >> (64 - 8 * prefix_bytes_) | later << 8 * prefix_bytes_;
  }

  void digest_long(const Text* texts, Count count, std::size_t longest, std::uint64_t* low,
                   std::uint64_t* high) {
    for (std::size_t start = 0; start < prefix_bytes_ + longest; start += kBlakeBlockBytes) {
      const std::size_t end = start + kBlakeBlockBytes;
      std::memset(lanes_.block, 0, sizeof lanes_.block);
      for (Count lane = 0; lane < count; ++lane) {
        const Text text = texts[lane];
        const std::size_t size = prefix_bytes_ + text.size, known = std::min(size, end);
        std::uint64_t earlier = start == 0 ? before_ : text.word(start / 8 - 1);
        for (std::size_t at = start; at < known; at += 8) {
          const std::uint64_t later = text.word(at / 8);
          lanes_.block[(at - start) / 8][lane] = join(earlier, later);
          earlier = later;
        }
        lanes_.bytes[lane] = known;
        lanes_.is_last[lane] = -std::uint64_t{start < size && size <= end};
      }
      kernel_.compress(lanes_, start == 0);
      for (Count lane = 0; lane < count; ++lane) {
        if (!lanes_.is_last[lane]) continue;
        low[lane] = lanes_.state[0][lane];
        high[lane] = lanes_.state[1][lane];
      }
    }
  }

  BlakeLanes lanes_ = {};
  const BlakeKernels& kernel_ = kernels<BlakeKernels>();
  const std::size_t prefix_bytes_;
  const std::uint64_t before_;  // A word that ends with the prefix.
};

}  // namespace

void digest_texts(const TextRows& rows, Count count, std::string_view prefix, std::uint64_t* low,
                  std::uint64_t* high) {
  if (prefix.empty() || prefix.size() > 7) fail("A digest's prefix must have 1 to 7 bytes.");
  constexpr Count kTaskRows = 8 * kTextBlockRows;
  ThreadPool(count, kTaskRows).run_spans(count, kTaskRows, [&](Count begin, Count end, int) {
    TextDigester digester(prefix);
    Text texts[kTextBlockRows];
    std::string buffer;
    for (; begin < end; begin += kTextBlockRows) {
      const Count block = std::min(kTextBlockRows, end - begin);
      rows(begin, block, texts, buffer);
      for (Count row = 0; row < block; row += kBlakeLanes) {
        const Count lanes = std::min<Count>(kBlakeLanes, block - row);
        digester.digest(texts + row, lanes, low + begin + row, high + begin + row);
      }
    }
  });
}

}  // namespace metricore
