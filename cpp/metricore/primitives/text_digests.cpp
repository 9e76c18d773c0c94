#include "metricore/primitives/text_digests.hpp"

#include "metricore/kernels/common/blake2b.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// A message for each lane, each padded with zeros to the whole words of the longest.
class Messages {
 public:
  void spell(const Texts& texts, Count first, Count count, std::string_view prefix, bool as_hex) {
    std::size_t longest = 0;
    for (Count lane = 0; lane < kBlakeLanes; ++lane) {
      sizes_[lane] = prefix.size() + (lane < count ? texts[first + lane].size() << as_hex : 0);
      longest = std::max(longest, sizes_[lane]);
    }
    words_ = ceil_div(longest, 8);
    stride_ = 8 * words_ + Text::kHeadBytes;
    bytes_.assign(kBlakeLanes * stride_, 0);
    for (Count lane = 0; lane < count; ++lane) {
      char* out = &bytes_[lane * stride_];
      for (const char byte : prefix) *out++ = byte;
      const std::string_view text = texts[first + lane];
      if (as_hex) {
        constexpr char kDigits[] = "0123456789abcdef";
        for (const std::uint8_t byte : text)
          *out++ = kDigits[byte >> 4], *out++ = kDigits[byte & 15];
      } else if (text.size() <= Text::kHeadBytes) {
        std::memcpy(out, text.data(), Text::kHeadBytes);  // With its padding, in one move.
      } else {
        std::memcpy(out, text.data(), text.size());
      }
    }
  }

  void digest(Count count, std::uint64_t* low, std::uint64_t* high) {
    for (Count first = 0; first == 0 || first < words_; first += kBlakeBlockBytes / 8) {
      const Count words = std::min<Count>(kBlakeBlockBytes / 8, words_ - first);
      for (Count word = 0; word < std::max(words, filled_words_); ++word) {
        for (Count lane = 0; lane < kBlakeLanes; ++lane) {
          lanes_.block[word][lane] =
              word < words ? Text::word_at(&bytes_[lane * stride_ + 8 * (first + word)]) : 0;
        }
      }
      filled_words_ = words;
      const std::size_t start = 8 * first, end = start + kBlakeBlockBytes;
      for (Count lane = 0; lane < kBlakeLanes; ++lane) {
        lanes_.bytes[lane] = std::min(sizes_[lane], end);
        const bool is_last = sizes_[lane] <= end && (sizes_[lane] > start || first == 0);
        lanes_.is_last[lane] = -std::uint64_t{is_last};
      }
      kernel_.compress(lanes_, first == 0);
      for (Count lane = 0; lane < count; ++lane) {
        if (!lanes_.is_last[lane]) continue;
        low[lane] = lanes_.state[0][lane];
        high[lane] = lanes_.state[1][lane];
      }
    }
  }

 private:
  BlakeLanes lanes_ = {};
  const BlakeKernels& kernel_ = kernels<BlakeKernels>();
  std::vector<char> bytes_;
  std::size_t sizes_[kBlakeLanes];
  Count words_ = 0, stride_ = 0, filled_words_ = 0;
};

}  // namespace

void digest_texts(const Texts& texts, std::string_view prefix, bool as_hex, std::uint64_t* low,
                  std::uint64_t* high) {
  constexpr Count kTaskTexts = 2048;
  const ThreadPool pool(texts.size(), kTaskTexts);
  pool.run_spans(texts.size(), kTaskTexts, [&](Count first, Count end, int) {
    Messages messages;
    for (; first < end; first += kBlakeLanes) {
      const Count count = std::min<Count>(kBlakeLanes, end - first);
      messages.spell(texts, first, count, prefix, as_hex);
      messages.digest(count, low + first, high + first);
    }
  });
}

}  // namespace metricore
