#include <numeric>

#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/group_scatter.hpp"

namespace metricore {

Scratch<Count> Groups::row_numbers() const {
  Scratch<Count> numbers(rows());
  std::iota(numbers.begin(), numbers.end(), Count{0});
  if (are_adjacent()) return numbers;
  // They are scattered into other memory before any is overwritten.
  GroupedValues(*this, Column("rows", std::span<const Count>(numbers))).copy_to(numbers.data());
  return numbers;
}

GroupedValues::GroupedValues(const Groups& groups, const Matrix& values)
    : groups_(groups), input_(values), scattered_(values.column(0)) {
  const Count rows = values.rows() * values.columns();
  if (rows != groups.rows()) {
    fail(values.name(), " has ", rows, " values, and the groups have ", groups.rows(),
         " rows. Pass one value per row.");
  }
  if (groups.are_adjacent()) return;
  const ElementType type = values.type();
  with_carrier_type(type, [&]<class T>(T) {
    memory_ = ScratchBytes(rows, sizeof(T));
    groups.scatter(
        [&](Count begin, Count count, T* buffer) { return scattered_.read(begin, count, buffer); },
        static_cast<T*>(memory_.data()));
    const ElementType carried = is_floating(type) || is_boolean(type) ? element_type_of<T> : type;
    scattered_ = Column(values.name(), carried,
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
    const T* const values = scattered_.read(begin, size, block);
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
  if (input_.columns() > 1 || count > kAdjacentBatchRows || row >= scattered_.size()) return;
  const Chunk& chunk = scattered_.chunk_of(row);
  if (chunk.stride > 8) return;
  const Count offset = (row - chunk.first_row) * chunk.stride;
  for (Count byte = 0; byte < count * chunk.stride; byte += 64)
    read_ahead(chunk.data, offset + byte);
}

template <class T>
void GroupedValues::copy_to(T* out) const {
  ThreadPool(groups_.rows()).run(groups_.batches(), [&](Count batch, int) {
    T* const home = out + groups_.start_of_batch(batch);
    held_in(home, read(batch, home), groups_.rows_in(batch));
  });
}

template const float* GroupedValues::read(Count, Scratch<float>&) const;
template const double* GroupedValues::read(Count, Scratch<double>&) const;
template const Count* GroupedValues::read(Count, Scratch<Count>&) const;
template const std::uint8_t* GroupedValues::read(Count, Scratch<std::uint8_t>&) const;
template const std::uint32_t* GroupedValues::read(Count, Scratch<std::uint32_t>&) const;
template const std::uint64_t* GroupedValues::read(Count, Scratch<std::uint64_t>&) const;
template void GroupedValues::copy_to(float*) const;
template void GroupedValues::copy_to(double*) const;
template void GroupedValues::copy_to(Count*) const;
template void GroupedValues::copy_to(std::uint8_t*) const;
template void GroupedValues::copy_to(std::uint16_t*) const;
template void GroupedValues::copy_to(std::uint32_t*) const;
template void GroupedValues::copy_to(std::uint64_t*) const;

}  // namespace metricore
