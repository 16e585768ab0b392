#include "shadow/rules/fault.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>

#include "shadow/rules/asm_line.hpp"
#include "shadow/rules/cures.hpp"
#include "shadow/rules/place.hpp"
#include "shadow/rules/touches.hpp"

namespace tilefuzz::shadow {
namespace {

using ptx::Shape;
using ptx::Space;

// An address of unknown origin is described by its nearest object only if that lies within this
// distance.
constexpr std::int64_t kNearBytes = std::int64_t{1} << 36;
constexpr std::uint64_t kNullPageBytes = std::uint64_t{1} << 24;

// The barrier is there, but in another block, whose rank is in the address's high bits.
bool names_remote_mbarrier(const AccessFault& fault) {
  constexpr std::uint64_t kRankStep = 1 << 24;
  if (fault.rule != Rule::Bounds || !fault.footprint.is_mbarrier || fault.footprint.cluster ||
      !fault.object) {
    return false;
  }
  const Bounds& bounds = fault.object->bounds;
  return (fault.address - bounds.base) % kRankStep + fault.size_bytes <= bounds.size_bytes;
}

Kind kind_of(const AccessFault& fault) {
  if (names_remote_mbarrier(fault)) return Kind::BarrierMisuse;
  switch (fault.rule) {
    case Rule::AllowedSpace:
      return fault.footprint.shape == Shape::TensorMap ? Kind::BadTensorMap : Kind::OutOfBounds;
    case Rule::SizeMultiple:
    case Rule::Alignment:
    case Rule::BoxAlignment:
    case Rule::PackedStart:
      return Kind::Misaligned;
    case Rule::Liveness:
      return Kind::UseAfterFree;
    case Rule::MapEncoded:
    case Rule::MapRank:
    case Rule::MapUse:
      return Kind::BadTensorMap;
    case Rule::DeclaredAlignment:
      return Kind::Underaligned;
    case Rule::SizeLimit:
    case Rule::Bounds:
    case Rule::StoreCoordinate:
    case Rule::PixelRange:
    case Rule::Permission:
      break;
  }
  return Kind::OutOfBounds;
}

std::string direction_of(ptx::Direction direction) {
  if (direction == ptx::Direction::ReadWrite) return "update";
  return direction == ptx::Direction::Read ? "read" : "write";
}

bool is_null(const AccessFault& fault) {
  return fault.space == Space::Global && fault.address < kNullPageBytes;
}

// Whether `fault.object` says anything about the address.
bool has_telling_object(const AccessFault& fault) {
  if (!fault.object) return false;
  if (fault.has_origin) return true;
  const std::int64_t offset = offset_in(*fault.object, fault.address);
  const auto size = static_cast<std::int64_t>(fault.object->bounds.size_bytes);
  return !is_null(fault) && offset > -kNearBytes && offset < size + kNearBytes;
}

std::string place_of(const AccessFault& fault) {
  if (fault.object) return place_inside(*fault.object, fault.address);
  return fmt::format("at address {:#x}", fault.address);
}

std::string_view memory_name(Space space) {
  switch (space) {
    case Space::Shared:
      return "shared memory";
    case Space::Local:
      return "the stack";
    case Space::Param:
      return "the kernel's parameters";
    case Space::Const:
      return "constant memory";
    default:
      return "global memory";
  }
}

std::string describe_space(const AccessFault& fault) {
  const ptx::Footprint& footprint = fault.footprint;
  if (footprint.shape == Shape::TensorMap) {
    return fmt::format(
        "a tensor map must lie in a kernel parameter or in constant or global memory, and this one "
        "lies {}",
        fault.object ? place_of(fault) : fmt::format("in {}", memory_name(fault.space)));
  }
  const bool read_only = fault.space == Space::Param || fault.space == Space::Const;
  const bool writes = footprint.direction != ptx::Direction::Read;
  return fmt::format("this instruction cannot {} {}, and its operand lies there, {}",
                     read_only && writes ? "change" : "use", memory_name(fault.space),
                     place_of(fault));
}

std::string describe_size_multiple(const AccessFault& fault) {
  if (fault.footprint.shape == Shape::Lines) {
    return fmt::format("the stride must be a multiple of 16 bytes, and is {}", fault.size_bytes);
  }
  return fmt::format("the size must be a multiple of {} bytes, and is {}",
                     fault.footprint.size_multiple, fault.size_bytes);
}

std::string describe_size_limit(const AccessFault& fault) {
  if (fault.footprint.shape == Shape::Lines) {
    return fmt::format("the stride must be at least one line of {}, and is {}",
                       bytes_text(fault.footprint.size_bytes), fault.size_bytes);
  }
  return fmt::format("the source size must be at most the copy size of {}, and is {}",
                     bytes_text(fault.footprint.size_bytes), fault.size_bytes);
}

std::string_view operand_name(const ptx::Footprint& footprint) {
  if (footprint.is_mbarrier) return "the mbarrier";
  if (footprint.shape == Shape::TensorMap) return "the tensor map";
  return footprint.shape == Shape::TensorShared ? "the box" : "the address";
}

std::uint64_t alignment_of(std::uint64_t address) { return address & (0 - address); }

std::string describe_alignment(const AccessFault& fault) {
  return fmt::format("{} must be {}-byte aligned, and is only {}-byte aligned, {}",
                     operand_name(fault.footprint), fault.footprint.alignment,
                     alignment_of(fault.address), place_of(fault));
}

std::string describe_declared_alignment(const AccessFault& fault) {
  const std::uint32_t advised = fault.footprint.advised_alignment;
  if (fault.address % advised != 0) {
    return fmt::format("CUDA asks for a {}-byte aligned matrix, and this is {}-byte aligned, {}",
                       advised, alignment_of(fault.address), place_of(fault));
  }
  return fmt::format(
      "{} is {}-byte aligned only by luck: it is {}, which is declared {}-byte aligned",
      operand_name(fault.footprint), fault.footprint.alignment, place_of(fault),
      fault.object ? fault.object->declared_alignment : 1);
}

template <typename T>
std::string braced(const T* values, std::uint32_t count) {
  const std::uint32_t shown = std::min<std::uint32_t>(count, kMaxTensorRank);
  return fmt::format("{{{}}}", fmt::join(values, values + shown, ", "));
}

// Dimensions are in the order of the instruction and the driver: the innermost first.
std::string box_suffix(const AccessFault& fault) {
  if (!fault.map) return {};
  const TensorMap& map = *fault.map;
  const bool is_tiled = fault.footprint.tensor_mode == ptx::TensorMode::Tile;
  if (fault.footprint.shape == Shape::TensorShared) {
    return fmt::format("; {} is {} elements of {}",
                       is_tiled && !is_packed(map) ? "the map's box" : "the copy's tile",
                       braced(map.box, map.rank), bytes_text(map.strides_bytes[0]));
  }
  std::string text =
      fmt::format("; {} {} at {}, map dimensions {}",
                  is_tiled ? "box" : "this part of the copy is the box", braced(map.box, map.rank),
                  braced(fault.coordinates.data(), map.rank), braced(map.dimensions, map.rank));
  if (map.rank > 1)
    text += fmt::format(", strides {} bytes", braced(map.strides_bytes + 1, map.rank - 1));
  if (is_packed(map)) text += " (dimension 0 in bytes of packed values)";
  return text;
}

std::string describe_wild_address(const AccessFault& fault) {
  if (fault.space != Space::Global) {
    return fmt::format("{} offset {} lies in no variable", ptx::name_of(fault.space),
                       fault.address);
  }
  if (fault.address == 0) return "the address is null";
  if (is_null(fault)) return fmt::format("the address is null plus {}", bytes_text(fault.address));
  return fmt::format("address {:#x} lies in no memory that the device can reach", fault.address);
}

std::string describe_bounds(const AccessFault& fault) {
  if (!fault.object || !has_telling_object(fault)) {
    return describe_wild_address(fault) + box_suffix(fault);
  }
  std::string text;
  if (fault.footprint.is_mbarrier) text = "the mbarrier ";
  if (fault.footprint.shape == Shape::TensorGlobal) text = "a row of the box ";
  if (fault.footprint.shape == Shape::Descriptor || fault.footprint.shape == Shape::TensorOperand)
    text = "the matrix that the descriptor gives ";
  text += place_outside(*fault.object, fault.address, fault.size_bytes);
  if (fault.landed_in && (fault.landed_in->bounds.base != fault.object->bounds.base ||
                          fault.landed_in->kind != fault.object->kind)) {
    const bool is_anonymous = fault.landed_in->kind == ObjectKind::Allocation;
    Object other = *fault.landed_in;
    if (is_anonymous && other.name.empty()) other.name = "another allocation";
    text += "; it lands " + place_inside(other, fault.address);
  }
  return text + box_suffix(fault);
}

std::string describe_rank(const AccessFault& fault) {
  return fmt::format("the instruction copies a {}-dimensional box, and the map has rank {}",
                     fault.footprint.tensor_rank, fault.map ? fault.map->rank : 0);
}

std::string describe_box_alignment(const AccessFault& fault) {
  return fmt::format(
      "a box must start at a multiple of 16 bytes, and innermost coordinate {} is {} past one{}",
      fault.coordinates[0], bytes_text(fault.address % kBoxUnitBytes), box_suffix(fault));
}

std::string message_of(const AccessFault& fault) {
  if (names_remote_mbarrier(fault)) {
    return "the mbarrier lies in another block, where it can only take arrivals and bytes, through "
           ".shared::cluster";
  }
  switch (fault.rule) {
    case Rule::AllowedSpace:
      return describe_space(fault);
    case Rule::SizeMultiple:
      return describe_size_multiple(fault);
    case Rule::SizeLimit:
      return describe_size_limit(fault);
    case Rule::Alignment:
      return describe_alignment(fault);
    case Rule::Liveness:
      return fmt::format("the memory was freed: it lies {}{}", place_of(fault), box_suffix(fault));
    case Rule::Bounds:
      return describe_bounds(fault);
    case Rule::MapEncoded:
      return fmt::format("the 128 bytes {} are not an encoded tensor map", place_of(fault));
    case Rule::MapRank:
      return describe_rank(fault);
    case Rule::MapUse:
    case Rule::PackedStart:
    case Rule::PixelRange:
      return fault.problem;
    case Rule::BoxAlignment:
      return describe_box_alignment(fault);
    case Rule::StoreCoordinate:
      return "only a load may have a negative coordinate" + box_suffix(fault);
    case Rule::Permission:
      return fmt::format("the permissions set through NVTX allow no {} {}",
                         direction_of(fault.footprint.direction), place_of(fault));
    case Rule::DeclaredAlignment:
      return describe_declared_alignment(fault);
  }
  return {};
}

}  // namespace

Finding describe(const AccessFault& fault) {
  const bool breaks_stride = fault.footprint.shape == Shape::Lines &&
                             (fault.rule == Rule::SizeMultiple || fault.rule == Rule::SizeLimit);
  Finding finding;
  finding.kind = kind_of(fault);
  finding.space = fault.space;
  finding.kernel = fault.kernel;
  finding.instruction = fault.instruction;
  finding.stack = fault.stack;
  if (!fault.stack.empty()) finding.stack.front().line = start_of_asm(fault.stack.front());
  finding.access =
      Access{.direction = direction_of(fault.footprint.direction),
             .size_bytes = breaks_stride ? fault.footprint.size_bytes : fault.size_bytes,
             .address = fault.address};
  if (fault.object && has_telling_object(fault)) {
    finding.object = subject_of(*fault.object, fault.address);
    finding.object->indexing = indexing_of(fault);
    finding.touches = touches_of(fault);
  }
  finding.threads = fault.threads;
  finding.count = fault.count;
  finding.message = message_of(fault);
  finding.cure = cure_for(fault);
  if (finding.cure.empty() && fault.rule == Rule::Bounds && !finding.object) {
    finding.cure = cure_for_wild_address(fault);
  }
  return finding;
}

}  // namespace tilefuzz::shadow
