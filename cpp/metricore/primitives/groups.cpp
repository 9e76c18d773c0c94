#include "metricore/primitives/groups.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/label_codes.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/team.hpp"

namespace metricore {
namespace {

constexpr Count kAdjacentBatchRows = 4096;
constexpr Count kDealtBatchRows = 16'384;
constexpr Count kMostPiles = 256;  // Each is a stream of writes that needs a cache line.
constexpr Count kSpanRows = 128 * kBlockRows;

/// Calls `body(T{})` with the narrowest type that values of `type` can be moved as.
template <class Body>
void with_carrier_type(ElementType type, const Body& body) {
  if (is_floating(type)) return size_of(type) == 8 ? body(double{}) : body(float{});
  if (size_of(type) == 1) return body(std::uint8_t{});
  if (size_of(type) == 2) return body(std::uint16_t{});
  return size_of(type) == 4 ? body(std::uint32_t{}) : body(std::uint64_t{});
}

/// Rows whose id differs from the one before.
struct Runs {
  std::vector<Count> starts;
  std::vector<LabelKey> keys;

  void add(const Column& ids, Count row) {
    starts.push_back(row);
    read_keys(ids, row, 1, &keys.emplace_back());
  }
};

template <class Id>
void find_changes(const Column& ids, Count begin, Count end, Runs& runs) {
  constexpr Count kStride = 16;
  Id buffer[kBlockRows + 1];
  if (begin == 0) runs.add(ids, begin++);
  for (; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    const Id* const before = ids.read(begin - 1, count + 1, buffer);
    for (Count first = 0; first < count; first += kStride) {
      const Count size = std::min(kStride, count - first);
      read_ahead(before + first, kBlockRows * sizeof(Id));
      read_ahead(before + first + kStride / 2, kBlockRows * sizeof(Id));
      if (std::equal(before + first, before + first + size, before + first + 1)) continue;
      std::uint32_t changes = 0;
      for (Count row = 0; row < size; ++row) {
        changes |= std::uint32_t{before[first + row] != before[first + row + 1]} << row;
      }
      for (; changes != 0; changes &= changes - 1)
        runs.add(ids, begin + first + std::countr_zero(changes));
    }
  }
}

/// A look at the first rows, which spares shuffled input a pass.
bool start_shuffled(const Column& ids) {
  LabelKey keys[kBlockRows];
  const Count count = std::min(kBlockRows, ids.size());
  read_keys(ids, 0, count, keys);
  return !std::is_sorted(keys, keys + count) && std::unique(keys, keys + count) - keys > count / 2;
}

/// Whether the first ids are whole numbers that a table with an entry for each would cover.
bool look_dense(const Column& ids) {
  Code offsets[kBlockRows];
  const Count count = std::min(kBlockRows, ids.size());
  return read_offsets(ids, 0, count, kWidestWindow, offsets) &&
         width_of(kernels<CodeKernels>().extremes(offsets, count)) <= widest_table(ids.size());
}

}  // namespace

Groups::Groups(const Column& ids) {
  require_rows(ids);
  if (start_shuffled(ids) || !find_runs(ids)) gather(ids);
}

Groups Groups::of_sizes(const Column& sizes, Count rows) {
  require_rows(sizes);
  find_bad_rows(sizes, [=](double size) {
    return !(size >= 1 && size <= rows && size == std::trunc(size));
  }).refuse_any(sizes.name(), "impossible", message("Pass whole numbers from 1 to ", rows, "."));
  Groups groups;
  groups.starts_.resize(sizes.size() + 1);
  const std::span ends(read_copy(sizes, 0, sizes.size(), &groups.starts_[1]), sizes.size());
  for (Count total = 0; Count& end : ends) {
    if (end < 1 || end > rows) refuse_changed_input();
    end = total += end;
  }
  if (groups.rows() != rows) {
    refuse(sizes.name(), " adds up to ", groups.rows(), ", but there are ", rows,
           " rows. Pass the number of rows in each group.");
  }
  groups.cut_into_batches();
  return groups;
}

Groups Groups::of_matrix(const Matrix& matrix) {
  require_cells(matrix);
  Groups groups;
  groups.starts_.resize(matrix.rows() + 1);
  for (Count row = 0; row <= matrix.rows(); ++row) groups.starts_[row] = row * matrix.columns();
  groups.cut_into_batches();
  return groups;
}

Count Groups::largest() const {
  Count largest = 0;
  for (Count group = 0; group < size(); ++group) {
    largest = std::max(largest, starts_[group + 1] - starts_[group]);
  }
  return largest;
}

/// False if some id comes in two runs.
bool Groups::find_runs(const Column& ids) {
  std::vector<Runs> spans(ceil_div(ids.size(), kSpanRows));
  Team(ids.size()).run_spans(ids.size(), kSpanRows, [&](Count begin, Count end, int) {
    Runs runs;  // Not in place, where it would share a cache line with another thread's.
    with_carrier_type(ids.type(), [&]<class Id>(Id) { find_changes<Id>(ids, begin, end, runs); });
    spans[begin / kSpanRows] = std::move(runs);
  });
  std::vector<LabelKey> keys;
  for (const Runs& runs : spans) keys.insert(keys.end(), runs.keys.begin(), runs.keys.end());
  if (!std::ranges::is_sorted(keys)) {
    LabelIndex seen;
    for (const LabelKey key : keys) {
      if (seen.find(key) >= 0) return false;
      seen.insert(key);
    }
  }
  ids_.reserve(keys.size());
  for (const LabelKey key : keys) ids_.push_back(label_of(key, ids.type()));
  for (const Runs& runs : spans)
    starts_.insert(starts_.end(), runs.starts.begin(), runs.starts.end());
  starts_.push_back(ids.size());
  cut_into_batches();
  return true;
}

void Groups::cut_into_batches() {
  first_groups_ = {0};
  for (Count group = 1; group <= size(); ++group) {
    if (group == size() || starts_[group] - starts_[first_groups_.back()] >= kAdjacentBatchRows) {
      first_groups_.push_back(group);
    }
  }
}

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
      static_cast<std::uint64_t>(std::min(ceil_div(count, kDealtBatchRows), kMostPiles));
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
  deal_starts_.resize(ceil_div(count, kSpanRows) * kMostPiles);
  Team(count).run_spans(count, kSpanRows, [&](Count first, Count end, int) {
    std::array<Count, kMostPiles> sizes = {};
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const std::span piles(&pile_of_row_[begin], std::min(kBlockRows, end - begin));
      choose(begin, std::ssize(piles), piles.data());
      for (const std::uint8_t pile : piles) ++sizes[pile];
    }
    std::ranges::copy(sizes, &deal_starts_[first / kSpanRows * kMostPiles]);
  });
  std::vector<Count> batch_starts = {0};
  for (Count pile = 0, start = 0; pile < kMostPiles; ++pile) {
    for (Count at = pile; at < std::ssize(deal_starts_); at += kMostPiles) {
      start += std::exchange(deal_starts_[at], start);
    }
    if (start > batch_starts.back()) batch_starts.push_back(start);
  }
  return batch_starts;
}

template <class T, class Read>
void Groups::deal(const Read& read, T* dealt) const {
  const Count count = pile_of_row_.size();
  Team(count).run_spans(count, kSpanRows, [&](Count first, Count end, int) {
    T* next[kMostPiles];
    for (Count pile = 0; pile < kMostPiles; ++pile) {
      next[pile] = dealt + deal_starts_[first / kSpanRows * kMostPiles + pile];
    }
    T buffer[kBlockRows];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count size = std::min(kBlockRows, end - begin);
      const auto* const values = read(begin, size, buffer);
      const std::uint8_t* const piles = &pile_of_row_[begin];
      for (Count row = 0; row < size; ++row) {
        T* const place = next[piles[row]]++;
        *place = values[row];
        read_ahead(place, 64);
      }
    }
  });
}

Scratch<Count> Groups::row_numbers() const {
  Scratch<Count> numbers(rows());
  std::iota(numbers.begin(), numbers.end(), Count{0});
  if (are_adjacent()) return numbers;
  // They are dealt into other memory before any is overwritten.
  GroupedValues(*this, Column("rows", std::span<const Count>(numbers))).copy_to(numbers.data());
  return numbers;
}

GroupedValues::GroupedValues(const Groups& groups, const Matrix& values)
    : groups_(groups), input_(values), dealt_(values.column(0)) {
  const Count rows = values.rows() * values.columns();
  if (rows != groups.rows()) {
    refuse(values.name(), " has ", rows, " values, and the groups have ", groups.rows(),
           " rows. Pass one value per row.");
  }
  if (groups.are_adjacent()) return;
  const ElementType type = values.type();
  with_carrier_type(type, [&]<class T>(T) {
    memory_ = ScratchBytes(rows, sizeof(T));
    groups.deal(
        [&](Count begin, Count count, T* buffer) { return dealt_.read(begin, count, buffer); },
        static_cast<T*>(memory_.data()));
    const ElementType carried = is_floating(type) || is_boolean(type) ? element_type_of<T> : type;
    dealt_ = Column(values.name(), carried,
                    Chunk{static_cast<const std::byte*>(memory_.data()), sizeof(T), rows});
  });
}

template <class T>
const T* GroupedValues::read(Count batch, T* buffer) const {
  const Count start = groups_.start_of_batch(batch), count = groups_.rows_in(batch);
  if (groups_.are_adjacent()) {
    return input_.read_rows(start / input_.columns(), count / input_.columns(), buffer);
  }
  T block[kBlockRows];
  for (Count begin = start; begin < start + count; begin += kBlockRows) {
    const Count size = std::min(kBlockRows, start + count - begin);
    const T* const values = dealt_.read(begin, size, block);
    const std::uint32_t* const places = &groups_.places_[begin];
#pragma GCC unroll 4
    for (Count row = 0; row < size; ++row) buffer[places[row]] = values[row];
  }
  return buffer;
}

template <class T>
const T* GroupedValues::read(Count batch, Scratch<T>& buffer) const {
  return read(batch, buffer.at_least(groups_.rows_in(batch)));
}

void GroupedValues::read_ahead_of(Count batch, Count first, Count count) const {
  const Count row = groups_.start_of_batch(batch + 1) + first;
  if (input_.columns() > 1 || count > kAdjacentBatchRows || row >= dealt_.size()) return;
  const Chunk& chunk = dealt_.chunk_of(row);
  if (chunk.stride > 8) return;
  const Count offset = (row - chunk.first_row) * chunk.stride;
  for (Count byte = 0; byte < count * chunk.stride; byte += 64)
    read_ahead(chunk.data, offset + byte);
}

template <class T>
void GroupedValues::copy_to(T* out) const {
  Team(groups_.rows()).run(groups_.batches(), [&](Count batch, int) {
    T* const home = out + groups_.start_of_batch(batch);
    held_in(home, read(batch, home), groups_.rows_in(batch));
  });
}

template const float* GroupedValues::read(Count, Scratch<float>&) const;
template const double* GroupedValues::read(Count, Scratch<double>&) const;
template const Count* GroupedValues::read(Count, Scratch<Count>&) const;
template const std::uint64_t* GroupedValues::read(Count, Scratch<std::uint64_t>&) const;
template void GroupedValues::copy_to(float*) const;
template void GroupedValues::copy_to(double*) const;
template void GroupedValues::copy_to(Count*) const;
template void GroupedValues::copy_to(std::uint8_t*) const;
template void GroupedValues::copy_to(std::uint16_t*) const;
template void GroupedValues::copy_to(std::uint32_t*) const;
template void GroupedValues::copy_to(std::uint64_t*) const;

}  // namespace metricore
