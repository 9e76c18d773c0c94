#pragma once

// The memory layout of DLPack's tensors, which its specification fixes.

#include <cstdint>

namespace metricore::dlpack {

enum TypeCode : std::uint8_t { kInt = 0, kUInt = 1, kFloat = 2, kBfloat = 4, kBool = 6 };

struct Tensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  std::uint8_t type_code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;  // In elements; null for row-major order.
  std::uint64_t byte_offset;
};

/// What a "dltensor_versioned" capsule points to. A "dltensor" one starts with the tensor itself.
struct VersionedTensor {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace metricore::dlpack
