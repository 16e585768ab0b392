#include "shadow/rules/hardware_tensor_map.hpp"

#include <array>
#include <cstring>

#include "shadow/rules/tensor_map_encoding.hpp"

namespace tilefuzz::shadow {
namespace {

// Sizes are stored less one.
struct HardwareMap {
  std::uint64_t base;
  std::uint32_t is_im2col : 1;
  std::uint32_t version : 3;
  std::uint32_t rank : 3;
  std::uint32_t format : 4;
  std::uint32_t interleave : 2;
  std::uint32_t swizzle : 2;
  std::uint32_t nan_fill : 1;
  std::uint32_t rounds_to_tf32 : 1;
  std::uint32_t l2_promotion : 2;
  std::uint32_t swizzle_atom : 2;
  std::uint32_t is_large : 1;
  std::uint32_t unused_flags : 10;
  std::array<std::uint32_t, kMaxTensorRank - 1> low_strides;  // in units of 16 bytes
  std::uint32_t high_strides;                                 // 4 bits each
  std::array<std::uint32_t, kMaxTensorRank> dimensions;
  std::uint16_t element_strides;  // 3 bits each
  std::uint8_t unused_byte;
  std::array<std::uint8_t, kMaxTensorRank> box;  // of im2col: the channels, and the two corners
  std::uint32_t pixels;                          // of im2col
};
// The GPU ignores the other half, and CuTe DSL leaves anything there.
static_assert(sizeof(HardwareMap) == kTensorMapBytes / 2);

constexpr std::uint32_t kVersion = 1;
constexpr std::uint32_t kMostPixels = 1024;
constexpr std::uint32_t kFloat32Format = 7;
constexpr std::uint32_t kFlushedFloat32Format = 8;
constexpr std::uint32_t kTf32Type = 11;
// The CUtensorMapDataType of each format.
constexpr std::array<std::uint32_t, 14> kDataTypes{
    0, 1, 2, 3, 4, 5, 6, 7, 10, 8, 9, kPacked4BitType, kPadded4BitType, kPadded6BitType};

bool is_well_formed(const HardwareMap& stored) {
  return stored.base != 0 && stored.base % kBoxUnitBytes == 0 && stored.version == kVersion &&
         stored.rank < kMaxTensorRank && stored.format < kDataTypes.size() &&
         stored.interleave < kInterleaveBytes.size() && stored.unused_flags == 0 &&
         stored.high_strides >> 16 == 0 && stored.unused_byte == 0 &&
         (stored.is_im2col != 0 ? stored.rank >= 2 && stored.pixels < kMostPixels
                                : stored.pixels == 0);
}

std::uint32_t data_type_of(const HardwareMap& stored) {
  const bool is_float32 = stored.format == kFloat32Format || stored.format == kFlushedFloat32Format;
  if (is_float32 && stored.rounds_to_tf32 != 0) return kTf32Type + stored.format - kFloat32Format;
  return kDataTypes[stored.format];
}

std::uint64_t stride_bytes_of(const HardwareMap& stored, std::uint32_t outer) {
  const std::uint64_t high = (stored.high_strides >> (4 * outer)) & 0xf;
  return ((high << 32) | stored.low_strides[outer]) * kBoxUnitBytes;
}

// Each corner has 16 bits, which its coordinates share.
void read_pixel_box(const HardwareMap& stored, TensorMap& map) {
  map.mode = ptx::TensorMode::Im2col;
  map.pixels = static_cast<std::uint16_t>(stored.pixels + 1);
  const int bits = corner_bits(map);
  for (int d = 0; d < static_cast<int>(map.rank) - 2; ++d) {
    const auto coordinate = [&](int first_byte) {
      const int corner = stored.box[first_byte] | stored.box[first_byte + 1] << 8;
      const auto at_top = static_cast<std::int16_t>(corner << (16 - bits * (d + 1)));
      return static_cast<std::int16_t>(at_top >> (16 - bits));
    };
    map.lower_corner[d] = coordinate(1);
    map.upper_corner[d] = coordinate(3);
  }
  for (std::uint32_t d = 1; d < map.rank; ++d) map.box[d] = 1;
}

}  // namespace

std::optional<TensorMap> read_hardware_map(const void* bytes) {
  HardwareMap stored{};
  std::memcpy(&stored, bytes, sizeof stored);
  if (!is_well_formed(stored)) return std::nullopt;
  TensorMap map{.base = stored.base,
                .rank = stored.rank + 1U,
                .data_type = data_type_of(stored),
                .swizzle_bytes = kSwizzleBytes[stored.swizzle],
                .interleave_bytes = kInterleaveBytes[stored.interleave],
                .nan_fill = stored.nan_fill,
                .swizzle_atom = static_cast<SwizzleAtom>(stored.swizzle_atom)};
  for (std::uint32_t d = 0; d < map.rank; ++d) {
    map.dimensions[d] = stored.dimensions[d] + std::uint64_t{1};
    map.strides_bytes[d] =
        d == 0 ? tensor_element_bytes(map.data_type) : stride_bytes_of(stored, d - 1);
    map.box[d] = stored.box[d] + 1U;
    map.element_strides[d] = ((stored.element_strides >> (3 * d)) & 7U) + 1;
  }
  if (stored.is_im2col != 0) read_pixel_box(stored, map);
  return map;
}

}  // namespace tilefuzz::shadow
