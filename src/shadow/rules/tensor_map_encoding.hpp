// The rules of cuTensorMapEncodeTiled and its im2col kin, as cuda.h states them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::shadow {

// By the codes that the driver and tensormap.replace share.
constexpr std::array<std::uint32_t, 3> kInterleaveBytes = {0, 16, 32};
constexpr std::array<std::uint32_t, 4> kSwizzleBytes = {0, 32, 64, 128};

// The packed types, the wider swizzle atoms and the wide im2col modes came with this one.
constexpr int kFirstBlackwell = 100;
// In each row of a box of a padded type.
constexpr std::uint32_t kPaddedRowValues = 128;

// The arguments of cuTensorMapEncodeTiled, in its order. Enumerations keep the driver's numbers.
struct MapRequest {
  const void* output = nullptr;
  std::uint32_t data_type = 0;
  std::uint32_t rank = 0;
  const void* base = nullptr;
  const std::uint64_t* dimensions = nullptr;
  const std::uint64_t* strides_bytes = nullptr;  // of dimensions 1 and up
  const std::uint32_t* box = nullptr;
  const std::uint32_t* element_strides = nullptr;
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;
  std::uint32_t l2_promotion = 0;
  std::uint32_t fill = 0;
  int sm_version = 90;  // of the device
};

// What the im2col calls take in place of a box. The wide one has only the corners in W.
struct PixelRequest {
  const int* lower_corner = nullptr;
  const int* upper_corner = nullptr;
  std::uint32_t channels = 0;
  std::uint32_t pixels = 0;
  std::optional<std::uint32_t> wide_mode;
};

struct MapEncoding {
  std::optional<TensorMap> map;
  std::string broken_rule;  // without `map`: the rule, and the value that broke it
};

// The map's extent is not judged here, because a placeholder map is legal until it is used.
MapEncoding encode_tiled_map(const MapRequest& request);
MapEncoding encode_im2col_map(const MapRequest& request, const PixelRequest& pixels);

// Each gives the first rule that is broken, or nothing: of the map's base, and of its packed type.
std::string judge_base(const TensorMap& map);
std::string judge_packing(const TensorMap& map);

// The width of each corner of an im2col map, and of each offset of a copy through it.
int corner_bits(const TensorMap& map);

// The size of one element of a CUtensorMapDataType; 1 for a packed type, and 0 for an unknown one.
std::uint32_t tensor_element_bytes(std::uint32_t data_type);

}  // namespace tilefuzz::shadow
