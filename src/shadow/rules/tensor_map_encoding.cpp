#include "shadow/rules/tensor_map_encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "shadow/rules/tensor_copy.hpp"

namespace tilefuzz::shadow {
namespace {

// By CUtensorMapDataType.
constexpr std::array<std::uint32_t, 16> kElementBytes = {1, 2, 4, 4, 8, 8, 2, 4,
                                                         8, 2, 4, 4, 4, 1, 1, 1};
constexpr std::uint32_t kFirstFloatType = 6;
constexpr std::uint32_t kL2Promotions = 4;
// From this CUtensorMapSwizzle on, each is the 128-byte one with the next SwizzleAtom.
constexpr std::uint32_t kSwizzle128 = 3;
constexpr std::uint32_t kSwizzles = 7;

constexpr std::uint64_t kAddressLimit = std::uint64_t{1} << 57;
constexpr std::uint64_t kMaxDimension = std::uint64_t{1} << 32;
constexpr std::uint64_t kStrideLimitBytes = std::uint64_t{1} << 40;
constexpr std::uint32_t kMaxBox = 256;
constexpr std::uint32_t kMaxPixels = 1024;
// cuda.h gives no limit. The driver of an H200 refuses this, and accepts half of it.
constexpr std::uint32_t kRefusedColumnBytes = 256 * 1024;
// cuda.h gives no limit for a box either. This is an H200's, and all the shared memory of an SM.
constexpr std::uint64_t kMostBoxBytes = 228 * 1024;
constexpr std::uint32_t kMaxElementStride = 8;

// Each of these gives the first rule that is broken, or nothing.

std::string judge_arguments(const MapRequest& request, std::uint32_t least_rank) {
  if (request.output == nullptr) return "tensorMap is null";
  if (request.rank < least_rank || request.rank > kMaxTensorRank) {
    return fmt::format("tensorRank must be {} to 5, and is {}", least_rank, request.rank);
  }
  if (request.dimensions == nullptr || request.box == nullptr ||
      request.element_strides == nullptr || request.strides_bytes == nullptr) {
    return "one of globalDim, globalStrides, boxDim and elementStrides is null";
  }
  const bool is_blackwell = request.sm_version >= kFirstBlackwell;
  if (request.data_type >= (is_blackwell ? kElementBytes.size() : kPacked4BitType)) {
    return fmt::format("tensorDataType {} is not a type of sm_{}", request.data_type,
                       request.sm_version);
  }
  if (request.swizzle >= (is_blackwell ? kSwizzles : kSwizzleBytes.size())) {
    return fmt::format("swizzle {} is not a mode of sm_{}", request.swizzle, request.sm_version);
  }
  if (request.interleave >= kInterleaveBytes.size() || request.l2_promotion >= kL2Promotions ||
      request.fill > 1) {
    return "one of interleave, l2Promotion and oobFill is not a value of its enumeration";
  }
  return {};
}

std::uint64_t required_alignment(const TensorMap& map) {
  return map.interleave_bytes == 32 || is_padded(map) ? 32 : kBoxUnitBytes;
}

std::string judge_stride(const TensorMap& map, std::uint32_t d) {
  const std::uint64_t stride = map.strides_bytes[d];
  if (d == 0 || (stride % required_alignment(map) == 0 && stride < kStrideLimitBytes)) return {};
  return fmt::format("globalStrides[{}] must be a multiple of {} bytes below 2^40, and is {}",
                     d - 1, required_alignment(map), stride);
}

std::string judge_dimension(const TensorMap& map, std::uint32_t d) {
  if (map.dimensions[d] < 1 || map.dimensions[d] > kMaxDimension) {
    return fmt::format("globalDim[{}] must be 1 to 2^32, and is {}", d, map.dimensions[d]);
  }
  if (std::string rule = judge_stride(map, d); !rule.empty()) return rule;
  if (map.box[d] < 1 || map.box[d] > kMaxBox) {
    return fmt::format("boxDim[{}] must be 1 to 256, and is {}", d, map.box[d]);
  }
  if (map.element_strides[d] < 1 || map.element_strides[d] > kMaxElementStride) {
    return fmt::format("elementStrides[{}] must be 1 to 8, and is {}", d, map.element_strides[d]);
  }
  return {};
}

// The driver of an H200 does not ask for the swizzle that cuda.h demands of a 32-byte interleave.
std::string judge_layout(const TensorMap& map) {
  const bool is_interleaved = map.interleave_bytes != 0;
  if (is_interleaved && map.rank < 3)
    return fmt::format("an interleaved map needs rank 3 or more, not {}", map.rank);
  const std::uint32_t row_bytes = box_row_bytes(tile_of(map, {}));
  if (row_bytes % kBoxUnitBytes != 0) {
    return fmt::format("a row of the box must be a multiple of 16 bytes, and is {}", row_bytes);
  }
  if (!is_interleaved && map.swizzle_bytes != 0 && row_bytes > map.swizzle_bytes) {
    return fmt::format("a row of the box must fit the {}-byte swizzle, and is {} bytes",
                       map.swizzle_bytes, row_bytes);
  }
  std::uint64_t box_bytes = row_bytes / map.element_strides[0];
  for (std::uint32_t d = 1; d < map.rank; ++d) box_bytes *= map.box[d] / map.element_strides[d];
  if (box_bytes <= kMostBoxBytes) return {};
  return fmt::format("the box must fit in shared memory, and is {} bytes", box_bytes);
}

std::string judge_padding(const TensorMap& map) {
  if (map.box[0] != kPaddedRowValues) {
    return fmt::format("a row of the box must have 128 values of this type, and has {}",
                       map.box[0]);
  }
  if (map.swizzle_bytes != 0 &&
      (map.swizzle_bytes != 128 || map.swizzle_atom == SwizzleAtom::Bytes32Flipped)) {
    return "this packed type takes no swizzle, or a 128-byte one without the 8-byte flip";
  }
  if (map.data_type == kPadded6BitType && map.interleave_bytes != 0) {
    return "a map of 6-bit values cannot be interleaved";
  }
  for (std::uint32_t d = 1; d < map.rank; ++d) {
    if (std::string rule = judge_stride(map, d); !rule.empty()) return rule;
  }
  return judge_base(map);
}

std::string judge_map(const TensorMap& map) {
  if (std::string rule = judge_base(map); !rule.empty()) return rule;
  for (std::uint32_t d = 0; d < map.rank; ++d) {
    if (std::string rule = judge_dimension(map, d); !rule.empty()) return rule;
  }
  if (map.nan_fill != 0 && map.data_type < kFirstFloatType) {
    return "filling with NaN needs a floating-point type";
  }
  if (map.data_type == kPadded4BitType && map.swizzle_atom == SwizzleAtom::Bytes64) {
    return "16U4_ALIGN16B cannot have the swizzle with 64-byte atoms";
  }
  if (std::string rule = is_packed(map) ? judge_packing(map) : ""; !rule.empty()) return rule;
  return judge_layout(map);
}

TensorMap map_of(const MapRequest& request) {
  TensorMap map{};
  map.base = reinterpret_cast<std::uintptr_t>(request.base);
  map.rank = request.rank;
  map.data_type = request.data_type;
  map.swizzle_bytes = kSwizzleBytes[std::min(request.swizzle, kSwizzle128)];
  map.swizzle_atom = static_cast<SwizzleAtom>(std::max(request.swizzle, kSwizzle128) - kSwizzle128);
  map.interleave_bytes = kInterleaveBytes[request.interleave];
  map.nan_fill = request.fill;
  for (std::uint32_t d = 0; d < request.rank; ++d) {
    map.dimensions[d] = request.dimensions[d];
    map.strides_bytes[d] = d == 0 ? kElementBytes[request.data_type] : request.strides_bytes[d - 1];
    map.box[d] = request.box[d];
    map.element_strides[d] = request.element_strides[d];
  }
  return map;
}

std::string judge_pixel_arguments(const MapRequest& request, const PixelRequest& pixels) {
  if (pixels.wide_mode > 1U) return "mode is not a value of its enumeration";
  if (pixels.lower_corner == nullptr || pixels.upper_corner == nullptr) {
    return "one of pixelBoxLowerCorner and pixelBoxUpperCorner is null";
  }
  if (pixels.channels < 1 || pixels.channels > kMaxBox) {
    return fmt::format("channelsPerPixel must be 1 to 256, and is {}", pixels.channels);
  }
  if (pixels.wide_mode != 1U && (pixels.pixels < 1 || pixels.pixels > kMaxPixels)) {
    return fmt::format("pixelsPerColumn must be 1 to 1024, and is {}", pixels.pixels);
  }
  if (pixels.wide_mode &&
      (request.swizzle < kSwizzle128 - 1 || request.swizzle > kSwizzle128 + 1)) {
    return fmt::format(
        "a wide map needs the swizzle 64B, 128B or 128B_ATOM_32B, and has swizzle {}",
        request.swizzle);
  }
  return {};
}

// Sets them in the map as it goes.
std::string judge_corners(const PixelRequest& pixels, TensorMap& map) {
  const int limit = 1 << (corner_bits(map) - 1);
  for (std::uint32_t d = 0; d < (pixels.wide_mode ? 1 : map.rank - 2); ++d) {
    const int lower = pixels.lower_corner[d];
    const int upper = pixels.upper_corner[d];
    if (std::min(lower, upper) < -limit || std::max(lower, upper) >= limit) {
      return fmt::format("the corners must be {} to {}, and those of index {} are {} and {}",
                         -limit, limit - 1, d, lower, upper);
    }
    map.lower_corner[d] = static_cast<std::int16_t>(lower);
    map.upper_corner[d] = static_cast<std::int16_t>(upper);
    if (const auto [first, last] = bounding_range(map, d + 1); first > last) {
      return fmt::format("the corners {} and {} leave nothing of globalDim[{}], which is {}", lower,
                         upper, d + 1, map.dimensions[d + 1]);
    }
  }
  return {};
}

MapEncoding encode_map(const MapRequest& request, std::uint32_t least_rank) {
  if (std::string rule = judge_arguments(request, least_rank); !rule.empty()) {
    return {std::nullopt, rule};
  }
  const TensorMap map = map_of(request);
  if (std::string rule = judge_map(map); !rule.empty()) return {std::nullopt, rule};
  return {map, {}};
}

}  // namespace

MapEncoding encode_tiled_map(const MapRequest& request) { return encode_map(request, 1); }

MapEncoding encode_im2col_map(const MapRequest& request, const PixelRequest& pixels) {
  if (std::string rule = judge_pixel_arguments(request, pixels); !rule.empty()) {
    return {std::nullopt, rule};
  }
  const std::array<std::uint32_t, kMaxTensorRank> box{pixels.channels, 1, 1, 1, 1};
  MapRequest of_one_pixel = request;
  of_one_pixel.box = box.data();
  MapEncoding encoding = encode_map(of_one_pixel, 3);
  if (!encoding.map) return encoding;

  TensorMap& map = *encoding.map;
  map.mode = !pixels.wide_mode        ? ptx::TensorMode::Im2col
             : pixels.wide_mode == 0U ? ptx::TensorMode::Im2colWide
                                      : ptx::TensorMode::Im2colWide128;
  map.pixels = static_cast<std::uint16_t>(std::min(pixels.pixels, kMaxPixels));
  if (const std::uint32_t bytes = credited_bytes(map, {map.mode}); bytes >= kRefusedColumnBytes) {
    return {std::nullopt,
            fmt::format("a column of pixels must fit in shared memory, and is {} bytes", bytes)};
  }
  if (std::string rule = judge_corners(pixels, map); !rule.empty()) return {std::nullopt, rule};
  return encoding;
}

std::string judge_base(const TensorMap& map) {
  if (map.base >= kAddressLimit)
    return fmt::format("globalAddress must be below 2^57, and is {:#x}", map.base);
  const std::uint64_t excess = map.base % required_alignment(map);
  if (excess == 0) return {};
  return fmt::format("globalAddress must be {}-byte aligned, and is {} bytes past that",
                     required_alignment(map), excess);
}

std::string judge_packing(const TensorMap& map) {
  if (map.nan_fill != 0) return "a packed type cannot be filled with NaN";
  if (const std::uint32_t step = is_padded(map) ? kPaddedRowValues : 2;
      map.dimensions[0] % step != 0) {
    return fmt::format("globalDim[0] must be a multiple of {} values of this type, and is {}", step,
                       map.dimensions[0]);
  }
  if (is_padded(map)) return judge_padding(map);
  if (map.interleave_bytes != 0 || map.box[0] % (2 * kBoxUnitBytes) == 0) return {};
  return fmt::format("a row of the box must be a multiple of 32 values of this type, and has {}",
                     map.box[0]);
}

int corner_bits(const TensorMap& map) {
  return ptx::is_wide(map.mode) || map.rank <= 3 ? 16 : map.rank == 4 ? 8 : 5;
}

std::uint32_t tensor_element_bytes(std::uint32_t data_type) {
  return data_type < kElementBytes.size() ? kElementBytes[data_type] : 0;
}

}  // namespace tilefuzz::shadow
