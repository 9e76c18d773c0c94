#pragma once

#include <cstdint>
#include <type_traits>

namespace metricore {

enum class ElementType : std::uint8_t {
  bit,      // Arrow's packed booleans.
  boolean,  // A byte each; all but 0 are true.
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
};

constexpr bool is_boolean(ElementType type) { return type <= ElementType::boolean; }
constexpr bool is_floating(ElementType type) { return type >= ElementType::float16; }
constexpr bool is_unsigned(ElementType type) {
  return type >= ElementType::uint8 && type <= ElementType::uint64;
}

/// Bytes per element; a packed bit counts as the byte that it is read into.
constexpr int size_of(ElementType type) {
  constexpr int sizes[] = {1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// The integer type of 1, 2, 4 or 8 bytes.
constexpr ElementType integer_type(bool is_signed, int size) {
  const int first = static_cast<int>(is_signed ? ElementType::int8 : ElementType::uint8);
  return static_cast<ElementType>(first + (size >= 2) + (size >= 4) + (size >= 8));
}

/// The IEEE type of 2, 4 or 8 bytes.
constexpr ElementType floating_type(int size) {
  return size == 2 ? ElementType::float16 : size == 4 ? ElementType::float32 : ElementType::float64;
}

template <class T>
inline constexpr ElementType element_type_of =
    std::is_floating_point_v<T> ? floating_type(sizeof(T))
                                : integer_type(std::is_signed_v<T>, sizeof(T));

}  // namespace metricore
