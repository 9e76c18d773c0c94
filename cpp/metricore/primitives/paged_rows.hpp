#pragma once

// Rows scattered into buckets in one pass, with no count of them beforehand: a bucket is a chain of
// small pages, and takes another when the last is full.

#include <array>
#include <atomic>
#include <vector>

#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// Input that will be read soon. Prefetching it row by row, in a loop that is busy with other work,
/// hides the wait for memory.
struct UpcomingRows {
  const void* address = nullptr;
  Count stride = 0;  // In bytes.
};

template <class Key>
class PagedRows {
 public:
  /// Keys, with or without weights. A page's keys are padded.
  struct Rows {
    const Key* keys;
    const double* weights;
    Count size;
  };

  /// For up to `rows` rows. Each writer has chains of its own, and serves one thread at a time.
  PagedRows(Count rows, Count buckets, Count writers, bool has_weights);

  /// Row i goes to `buckets[i]`.
  void append(Count writer, Rows rows, const Slot* buckets,
              const std::array<UpcomingRows, 3>& upcoming = {});

  /// All rows go to one bucket.
  void append_run(Count writer, Rows rows, Count bucket);

  /// Adds to a bucket's size, but stores nothing.
  void count_only(Count writer, Count bucket, Count rows) {
    started(writer).chains[bucket].unstored += rows;
  }

  Count writers() const { return std::ssize(writers_); }

  /// The number of rows in each bucket.
  std::vector<Count> sizes() const;

  /// Empty if the bucket is.
  Rows first_page(Count bucket) const;

  /// Calls `visit(rows)` for each page of a bucket: writer by writer, and in the order of `append`.
  template <class Visit>
  void for_each_page(Count bucket, const Visit& visit) const {
    Rows earlier{};
    for (Count writer = 0; writer < writers(); ++writer) {
      // A page waits until the next one is on its way into the cache.
      for_each_page(bucket, writer, [&](Rows page) {
        prefetch(page);
        if (earlier.size > 0) visit(earlier);
        earlier = page;
      });
    }
    if (earlier.size > 0) visit(earlier);
  }

  /// The same for one writer.
  template <class Visit>
  void for_each_page(Count bucket, Count writer, const Visit& visit) const {
    const Writer& own = writers_[writer];
    if (own.chains.empty()) return;
    Count page = own.chains[bucket].first_page;
    for (Count left = size_of_chain(own, bucket); left > 0; left -= page_rows()) {
      const Rows rows = page_at(page, left);
      if (left > page_rows()) {
        page = next_page_[page];
        __builtin_prefetch(&next_page_[page]);
      }
      visit(rows);
    }
  }

 private:
  struct Chain {
    Count first_page = 0;
    Count pages = 0;
    Count unstored = 0;
  };

  struct alignas(64) Writer {
    std::vector<Count> ends;  // For each bucket, the place after its last row.
    std::vector<Chain> chains;
    Count free_page = 0;  // The next of a batch of pages that this writer has taken.
  };

  /// A writer's tables are made by the thread that first uses them.
  Writer& started(Count writer) {
    Writer& own = writers_[writer];
    if (own.chains.empty()) own.chains.resize(buckets_), own.ends.resize(buckets_);
    return own;
  }

  Count page_rows() const { return Count{1} << page_bits_; }

  Count size_of_chain(const Writer& writer, Count bucket) const {
    return (writer.chains[bucket].pages << page_bits_) - (-writer.ends[bucket] & (page_rows() - 1));
  }

  Rows page_at(Count page, Count rows_left) const {
    const Count row = page << page_bits_;
    return {&keys_[row], has_weights_ ? &weights_[row] : nullptr, std::min(rows_left, page_rows())};
  }

  static void prefetch(Rows page) {
    for (Count row = 0; row < page.size; row += 64 / sizeof(Key))
      __builtin_prefetch(page.keys + row);
    if (!page.weights) return;
    for (Count row = 0; row < page.size; row += 8) __builtin_prefetch(page.weights + row);
  }

  template <bool kHasWeights>
  void append(Writer& writer, Rows rows, const Slot* buckets,
              const std::array<UpcomingRows, 3>& upcoming);

  /// Returns the place of its first row.
  Count add_page(Writer& writer, Count bucket);

  Count buckets_;
  bool has_weights_;
  int page_bits_;
  std::vector<Writer> writers_;
  Scratch<Count> next_page_;
  Scratch<Key> keys_;
  Scratch<double> weights_;
  std::atomic<Count> taken_pages_ = 0;
};

}  // namespace metricore
