#pragma once

// A view of one numeric input where it lies. Its type is known at run time only: a metric asks for
// a block at a time in the type that it computes in, so dtypes, strides and chunks cost it no code.

#include <cstddef>
#include <span>
#include <string_view>

#include "metricore/columns/element_type.hpp"
#include "metricore/columns/number.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Consecutive rows that are evenly spaced in memory.
struct Chunk {
  const std::byte* data = nullptr;
  Count stride = 0;  // In bytes; may be zero or negative. Unused for packed bits.
  Count rows = 0;
  Count first_row = 0;  // In the whole column.
  Count first_bit = 0;  // For packed bits.
};

class Column {
 public:
  /// `name` is the argument's name in errors. It must outlive the column, as the data must.
  Column(std::string_view name, ElementType type, Chunk rows, bool byte_swapped = false)
      : name_(name), type_(type), byte_swapped_(byte_swapped), size_(rows.rows), only_(rows) {}

  /// `chunks` are in order and none is empty.
  Column(std::string_view name, ElementType type, std::span<const Chunk> chunks);

  template <class T>
  Column(std::string_view name, std::span<const T> values)
      : Column(name, element_type_of<T>,
               Chunk{reinterpret_cast<const std::byte*>(values.data()), sizeof(T),
                     static_cast<Count>(values.size())}) {}

  std::string_view name() const { return name_; }
  ElementType type() const { return type_; }
  Count size() const { return size_; }

  /// `count` rows from `begin` as T: a pointer into the input if it is laid out so, else `buffer`,
  /// filled. Integers of T's size keep their bits. T is one of the ten fixed-width C++ types, and
  /// the caller makes sure that the values fit it.
  template <class T>
  const T* read(Count begin, Count count, T* buffer) const;

  /// A column with this one's name and type, over other rows.
  Column with_rows(Chunk rows) const { return {name_, type_, rows, byte_swapped_}; }

  /// One row, for samples and messages; too slow for a pass over the data.
  Number at(Count row) const;

  /// Where a row lies in memory.
  const Chunk& chunk_of(Count row) const;

 private:
  std::string_view name_;
  ElementType type_;
  bool byte_swapped_ = false;
  Count size_ = 0;
  Chunk only_;
  std::span<const Chunk> chunks_;  // Empty where `only_` holds all rows.
};

}  // namespace metricore
