#include "metricore/primitives/paged_rows.hpp"

#include <algorithm>
#include <bit>

#include "metricore/runtime/read_ahead.hpp"

namespace metricore {
namespace {

constexpr Count kBytesAhead = 32;
constexpr Count kPagesPerBatch = 16;

/// Prefetches, into the first-level cache, the line that holds the byte `bytes` past `address`.
void write_ahead(const void* address, Count bytes) {
  const std::uintptr_t wanted = reinterpret_cast<std::uintptr_t>(address) + bytes;
#ifdef __x86_64__
  // The built-in would prefetch for reading, and leave a copy in another core's cache to wait for.
  asm("prefetchw (%0)" : : "r"(wanted));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(wanted), 1, 3);
#endif
}

/// Long pages are quick to fill and to read, but each chain leaves half of one unused.
int choose_page_bits(Count rows, Count chains) {
  return std::bit_width(std::clamp<std::uint64_t>(rows / chains / 2, 16, 512)) - 1;
}

}  // namespace

template <class Key>
PagedRows<Key>::PagedRows(Count rows, Count buckets, Count writers, bool has_weights)
    : buckets_(buckets),
      has_weights_(has_weights),
      page_bits_(choose_page_bits(rows, buckets * writers)),
      writers_(writers),
      next_page_((rows >> page_bits_) + writers * (buckets + kPagesPerBatch)),
      keys_((next_page_.size() << page_bits_) + kPadding) {
  if (has_weights) weights_ = Scratch<double>(keys_.size());
}

template <class Key>
[[gnu::noinline]] Count PagedRows<Key>::add_page(Writer& writer, Count bucket) {
  if (writer.free_page % kPagesPerBatch == 0)
    writer.free_page = taken_pages_.fetch_add(kPagesPerBatch);
  const Count page = writer.free_page++, row = page << page_bits_;
  Chain& chain = writer.chains[bucket];
  (chain.pages++ == 0 ? chain.first_page : next_page_[(writer.ends[bucket] >> page_bits_) - 1]) =
      page;
  // The first line of the page that this writer takes next.
  write_ahead(&keys_[row], page_rows() * sizeof(Key));
  if (has_weights_) write_ahead(&weights_[row], page_rows() * sizeof(double));
  return row;
}

template <class Key>
template <bool kHasWeights>
void PagedRows<Key>::append(Writer& writer, Rows rows, const Slot* buckets,
                            const std::array<UpcomingRows, 3>& upcoming) {
  Count* const ends = writer.ends.data();
  Key* const keys = keys_.data();
  double* const weights = weights_.data();
  const Count within_page = page_rows() - 1;
  const auto place = [&](Count row) {
    const Count bucket = buckets[row];
    Count end = ends[bucket];
    if ((end & within_page) == 0) [[unlikely]]
      end = add_page(writer, bucket);
    ends[bucket] = end + 1;
    // Stores retire in order, so one that missed the cache would hold up all others.
    keys[end] = rows.keys[row];
    write_ahead(keys + end, kBytesAhead);
    if constexpr (kHasWeights) {
      weights[end] = rows.weights[row];
      write_ahead(weights + end, kBytesAhead);
    }
  };
  Count row = 0;
  for (; row + 8 <= rows.size; row += 8) {
    for (int column = 0; column < 2 + kHasWeights; ++column) {
      read_ahead(upcoming[column].address, row * upcoming[column].stride);
    }
#pragma GCC unroll 8
    for (Count offset = 0; offset < 8; ++offset) place(row + offset);
  }
  for (; row < rows.size; ++row) place(row);
}

template <class Key>
void PagedRows<Key>::append(Count writer, Rows rows, const Slot* buckets,
                            const std::array<UpcomingRows, 3>& upcoming) {
  Writer& own = started(writer);
  has_weights_ ? append<true>(own, rows, buckets, upcoming)
               : append<false>(own, rows, buckets, upcoming);
}

template <class Key>
void PagedRows<Key>::append_run(Count writer, Rows rows, Count bucket) {
  Writer& own = started(writer);
  for (Count done = 0, count; done < rows.size; done += count) {
    const Count room = -own.ends[bucket] & (page_rows() - 1);
    const Count end = room > 0 ? own.ends[bucket] : add_page(own, bucket);
    count = std::min(room > 0 ? room : page_rows(), rows.size - done);
    std::copy_n(rows.keys + done, count, &keys_[end]);
    if (has_weights_) std::copy_n(rows.weights + done, count, &weights_[end]);
    own.ends[bucket] = end + count;
  }
}

template <class Key>
auto PagedRows<Key>::first_page(Count bucket) const -> Rows {
  for (const Writer& writer : writers_) {
    if (writer.chains.empty() || writer.chains[bucket].pages == 0) continue;
    return page_at(writer.chains[bucket].first_page, size_of_chain(writer, bucket));
  }
  return {};
}

template <class Key>
std::vector<Count> PagedRows<Key>::sizes() const {
  std::vector<Count> sizes(buckets_);
  for (const Writer& writer : writers_) {
    for (Count bucket = 0; bucket < std::ssize(writer.chains); ++bucket) {
      sizes[bucket] += size_of_chain(writer, bucket) + writer.chains[bucket].unstored;
    }
  }
  return sizes;
}

template class PagedRows<std::int32_t>;
template class PagedRows<std::int64_t>;

}  // namespace metricore
