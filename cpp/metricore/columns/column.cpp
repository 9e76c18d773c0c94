#include "metricore/columns/column.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

namespace metricore {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

float from_float16(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffu;
  const uint32_t subnormal = std::bit_cast<uint32_t>(static_cast<int>(magnitude) * 0x1p-24f);
  const uint32_t rebias = magnitude >= 0x7c00u ? 255u - 31u : 127u - 15u;
  const uint32_t normal = (magnitude << 13) + (rebias << 23);
  const uint32_t is_subnormal = -static_cast<uint32_t>(magnitude < 0x400u);
  const uint32_t sign = (bits & 0x8000u) << 16;
  return std::bit_cast<float>(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

template <class Stored>
Stored load(const std::byte* address) {
  Stored value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class Stored>
Stored load_swapped(const std::byte* address) {
  std::byte bytes[sizeof(Stored)];
  std::reverse_copy(address, address + sizeof bytes, bytes);
  return load<Stored>(bytes);
}

/// Some rows of one chunk.
struct Run {
  const std::byte* data;
  Count stride;
  Count count;
  bool byte_swapped;

  template <class Stored, class T, class Decode = std::identity>
  void convert(T* __restrict out, Decode decode = {}) const {
    const auto fill = [&, rows = count](auto stored_at) {
      for (Count row = 0; row < rows; ++row) out[row] = static_cast<T>(decode(stored_at(row)));
    };
    const std::byte* const first = data;
    const Count step = stride;
    if (byte_swapped) {
      fill([=](Count row) { return load_swapped<Stored>(first + row * step); });
    } else if (step == sizeof(Stored)) {  // A constant stride lets the compiler vectorise.
      fill([=](Count row) { return load<Stored>(first + row * sizeof(Stored)); });
    } else {
      fill([=](Count row) { return load<Stored>(first + row * step); });
    }
  }
};

template <class T>
void unpack_bits(const std::byte* bytes, Count first_bit, Count count, T* __restrict out) {
  const auto bit_at = [=](Count bit) {
    return static_cast<uint8_t>(bytes[bit / 8]) >> bit % 8 & 1;
  };
  Count row = 0;
  for (; row < count && (first_bit + row) % 8 != 0; ++row) out[row] = bit_at(first_bit + row);
  for (; row + 8 <= count; row += 8) {
    // Copies the byte eight times, keeps bit i of copy i, and carries that bit to the copy's top.
    const uint64_t copies =
        static_cast<uint64_t>(bytes[(first_bit + row) / 8]) * 0x0101010101010101;
    const uint64_t tops = (copies & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f;
    uint8_t flags[8];
    const uint64_t spread = tops >> 7 & 0x0101010101010101;
    std::memcpy(flags, &spread, sizeof flags);
    std::copy_n(flags, 8, out + row);
  }
  for (; row < count; ++row) out[row] = bit_at(first_bit + row);
}

template <class T>
void convert(ElementType type, const Run& run, T* out) {
  // clang-format off
  switch (type) {
    using enum ElementType;
    case bit:      return;
    case boolean:  return run.convert<uint8_t>(out, [](uint8_t byte) { return byte != 0; });
    case int8:     return run.convert<std::int8_t>(out);
    case int16:    return run.convert<std::int16_t>(out);
    case int32:    return run.convert<std::int32_t>(out);
    case int64:    return run.convert<std::int64_t>(out);
    case uint8:    return run.convert<uint8_t>(out);
    case uint16:   return run.convert<uint16_t>(out);
    case uint32:   return run.convert<uint32_t>(out);
    case uint64:   return run.convert<uint64_t>(out);
    case float16:  return run.convert<uint16_t>(out, [](uint16_t bits) { return from_float16(bits); });
    case bfloat16: return run.convert<uint16_t>(out, [](uint16_t bits) { return from_bfloat16(bits); });
    case float32:  return run.convert<float>(out);
    case float64:  return run.convert<double>(out);
  }
  // clang-format on
}

template <class T>
bool has_bits_of(ElementType type) {
  if constexpr (std::is_floating_point_v<T>) return type == element_type_of<T>;
  return !is_floating(type) && !is_boolean(type) && size_of(type) == sizeof(T);
}

}  // namespace

static_assert(std::endian::native == std::endian::little, "packed bits assume little-endian words");

Column::Column(std::string_view name, ElementType type, std::span<const Chunk> chunks)
    : name_(name), type_(type), chunks_(chunks) {
  if (!chunks.empty()) size_ = chunks.back().first_row + chunks.back().rows;
}

const Chunk& Column::chunk_of(Count row) const {
  if (chunks_.empty()) return only_;
  return *std::prev(std::ranges::upper_bound(chunks_, row, {}, &Chunk::first_row));
}

template <class T>
const T* Column::read(Count begin, Count count, T* buffer) const {
  if (count == 0) return buffer;
  const Chunk* chunk = &chunk_of(begin);
  for (Count done = 0; done < count; ++chunk) {
    const Count offset = begin + done - chunk->first_row;
    const Count rows = std::min(count - done, chunk->rows - offset);
    const std::byte* first = chunk->data + offset * chunk->stride;
    if (rows == count && has_bits_of<T>(type_) && !byte_swapped_ && chunk->stride == sizeof(T) &&
        reinterpret_cast<std::uintptr_t>(first) % alignof(T) == 0) {
      return reinterpret_cast<const T*>(first);
    }
    if (type_ == ElementType::bit) {
      unpack_bits(chunk->data, chunk->first_bit + offset, rows, buffer + done);
    } else {
      convert(type_, Run{first, chunk->stride, rows, byte_swapped_}, buffer + done);
    }
    done += rows;
  }
  return buffer;
}

Number Column::at(Count row) const {
  const auto read_as = [&](auto buffer) -> Number { return *read(row, 1, &buffer); };
  if (is_floating(type_)) return read_as(double{});
  return type_ == ElementType::uint64 ? read_as(uint64_t{}) : read_as(std::int64_t{});
}

template const std::int8_t* Column::read(Count, Count, std::int8_t*) const;
template const std::int16_t* Column::read(Count, Count, std::int16_t*) const;
template const std::int32_t* Column::read(Count, Count, std::int32_t*) const;
template const std::int64_t* Column::read(Count, Count, std::int64_t*) const;
template const uint8_t* Column::read(Count, Count, uint8_t*) const;
template const uint16_t* Column::read(Count, Count, uint16_t*) const;
template const uint32_t* Column::read(Count, Count, uint32_t*) const;
template const uint64_t* Column::read(Count, Count, uint64_t*) const;
template const float* Column::read(Count, Count, float*) const;
template const double* Column::read(Count, Count, double*) const;

}  // namespace metricore
