#include "shadow/rules/tensor_map_use.hpp"

#include <fmt/core.h>

#include <string_view>

#include "shadow/rules/tensor_map_encoding.hpp"

namespace tilefuzz::shadow {
namespace {

using ptx::Direction;
using ptx::TensorMode;

constexpr std::string_view kPixelDimensions = "WHD";

// The functions that give a string give the first rule that is broken, or nothing.

std::string_view encoder_of(TensorMode mode) {
  if (ptx::is_wide(mode)) return "cuTensorMapEncodeIm2colWide";
  return mode == TensorMode::Im2col ? "cuTensorMapEncodeIm2col" : "cuTensorMapEncodeTiled";
}

std::string judge_mode(const TensorMap& map, const MapUse& use) {
  if (use.mode == TensorMode::Tile && map.mode == TensorMode::Tile) return {};
  if (encoder_of(use.mode) != encoder_of(map.mode)) {
    return fmt::format("the instruction needs a map from {}, and this one is from {}",
                       encoder_of(use.mode), encoder_of(map.mode));
  }
  if (use.mode == TensorMode::Im2colWide && map.mode == TensorMode::Im2colWide128) {
    return "the map was encoded for .im2col::w::128, and has no pixelsPerColumn";
  }
  if (use.mode == TensorMode::FourRows && map.box[1] != 1) {
    return fmt::format("a gather or a scatter needs a box that is 1 row high, and the map's is {}",
                       map.box[1]);
  }
  if (use.mode != TensorMode::Im2col || use.direction == Direction::Read) return {};
  for (std::uint32_t d = 0; d + 2 < map.rank; ++d) {
    if (map.lower_corner[d] >= 0 && map.upper_corner[d] <= 0) continue;
    return fmt::format(
        "the bounding box of a store must stay inside the tensor, and its corners in {} are {} and "
        "{}",
        kPixelDimensions[d], map.lower_corner[d], map.upper_corner[d]);
  }
  return {};
}

// sm_103 also stores 6-bit values in rows of half the length.
bool takes_half_rows(const TensorMap& map, const MapUse& use) {
  return use.sm_version == 103 && map.data_type == kPadded6BitType &&
         use.direction == Direction::Write;
}

std::uint32_t values_per_step(const TensorMap& map, const MapUse& use) {
  if (!is_padded(map)) return 2 * kBoxUnitBytes;
  return takes_half_rows(map, use) ? kPaddedRowValues / 2 : kPaddedRowValues;
}

// A kernel may have edited the map since the driver judged it.
std::string judge_packed_use(const TensorMap& map, const MapUse& use) {
  if (use.direction == Direction::ReadWrite) return "a reduction cannot use a packed type";
  if (use.direction == Direction::Write && map.data_type == kPadded4BitType) {
    return "a map of 16U4_ALIGN16B can only be loaded from";
  }
  if (!takes_half_rows(map, use)) return judge_packing(map);
  if (map.box[0] == kPaddedRowValues || map.box[0] == kPaddedRowValues / 2) return {};
  return fmt::format("a row of the box must have 64 or 128 values of this type, and has {}",
                     map.box[0]);
}

std::string judge_features(const TensorMap& map, const MapUse& use) {
  const bool has_wide_atoms = map.swizzle_bytes != 0 && map.swizzle_atom != SwizzleAtom::Bytes16;
  if (!has_wide_atoms && !is_packed(map)) return {};
  const std::string_view feature =
      is_packed(map) ? "a packed type" : "a swizzle with atoms of more than 16 bytes";
  if (use.sm_version < kFirstBlackwell) {
    return fmt::format("the map has {}, which sm_{} lacks", feature, use.sm_version);
  }
  if (use.sm_version == 120 && use.loads_to_cluster) {
    return fmt::format("the map has {}, which sm_120 loads only to .shared::cta", feature);
  }
  if (has_wide_atoms && map.swizzle_bytes != 128) {
    return fmt::format("only the 128-byte swizzle has atoms of more than 16 bytes, not the {}-byte",
                       map.swizzle_bytes);
  }
  return is_packed(map) ? judge_packed_use(map, use) : "";
}

std::string judge_offsets(const TensorMap& map, const CopyOperands& operands) {
  const auto beyond = [](std::string_view name, std::uint32_t value, std::uint32_t end) {
    return value < end ? "" : fmt::format("{} must be below {}, and is {}", name, end, value);
  };
  if (ptx::is_wide(operands.mode)) {
    const std::string halo =
        beyond("wHalo", operands.halo(), operands.mode == TensorMode::Im2colWide ? 512 : 32);
    return halo.empty() ? beyond("wOffset", operands.offsets[1], 32) : halo;
  }
  const std::uint32_t end = 1U << corner_bits(map);
  for (std::uint32_t d = 0; d + 2 < map.rank; ++d) {
    if (operands.offsets[d] < end) continue;
    return beyond(fmt::format("at rank {}, the im2col offset in {}", map.rank, kPixelDimensions[d]),
                  operands.offsets[d], end);
  }
  return {};
}

// A wide copy may start to the left of its bounding box, which is only one of W.
std::string judge_first_pixel(const TensorMap& map, const CopyOperands& operands) {
  const bool is_wide = ptx::is_wide(operands.mode);
  for (std::uint32_t d = 1; d <= (is_wide ? 1 : map.rank - 2); ++d) {
    const auto [first, last] = bounding_range(map, d);
    const std::int32_t coordinate = operands.coordinates[d];
    if (coordinate <= last && (coordinate >= first || is_wide)) continue;
    return fmt::format(
        "an im2col copy must start in its map's bounding box, which covers {} to {} in {}, and "
        "this one starts at {}",
        first, last, kPixelDimensions[d - 1], coordinate);
  }
  return {};
}

std::optional<CopyProblem> problem_if(Rule rule, std::string message) {
  if (message.empty()) return std::nullopt;
  return CopyProblem{rule, std::move(message)};
}

}  // namespace

std::optional<CopyProblem> judge_map_use(const TensorMap& map, const MapUse& use) {
  if (auto problem = problem_if(Rule::MapUse, judge_mode(map, use))) return problem;
  return problem_if(Rule::MapUse, judge_features(map, use));
}

std::optional<CopyProblem> judge_copy_operands(const TensorMap& map, const MapUse& use,
                                               const CopyOperands& operands) {
  const auto step = static_cast<std::int32_t>(values_per_step(map, use));
  if (is_packed(map) && operands.coordinates[0] % step != 0) {
    return CopyProblem{
        Rule::PackedStart,
        fmt::format("a box of this packed type must start at a multiple of {} values, and the "
                    "innermost coordinate is {}",
                    step, operands.coordinates[0])};
  }
  if (map.mode == TensorMode::Tile) return std::nullopt;
  if (auto problem = problem_if(Rule::PixelRange, judge_offsets(map, operands))) return problem;
  return problem_if(Rule::PixelRange, judge_first_pixel(map, operands));
}

}  // namespace tilefuzz::shadow
