#include "shadow/rules/cures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "shadow/rules/place.hpp"

namespace tilefuzz::shadow {
namespace {

using ptx::Shape;
using ptx::Space;

bool mentions(const AccessFault& fault, std::string_view word) {
  return fault.instruction.find(word) != std::string::npos;
}

bool moves_matrix_rows(const AccessFault& fault) {
  return fault.instruction.starts_with("ldmatrix") || fault.instruction.starts_with("stmatrix");
}

std::string cure_space(const AccessFault& fault) {
  if (fault.footprint.shape != Shape::TensorMap) return {};
  if (fault.space == Space::Local) {
    return "declare the parameter `const __grid_constant__` and pass its address on, since any "
           "copy of the map lies on the stack";
  }
  return "copy the map to global memory with `tensormap.cp_fenceproxy`, and use it from there";
}

std::string cure_size_multiple(const AccessFault& fault) {
  const ptx::Footprint& footprint = fault.footprint;
  if (footprint.shape == Shape::Lines) return "pad the rows to a multiple of 16 bytes";
  const std::uint64_t tail = fault.size_bytes % std::max(footprint.size_multiple, 1U);
  return fmt::format("move the last {} with ordinary accesses, or pad the data to {}",
                     bytes_text(tail),
                     bytes_text(fault.size_bytes - tail + footprint.size_multiple));
}

std::string cure_stack_slot(const AccessFault& fault, std::uint32_t actual_alignment) {
  const bool is_read = fault.footprint.direction == ptx::Direction::Read;
  const std::uint32_t needed = fault.footprint.alignment;
  return fmt::format("this stack slot is {}-byte aligned and is {} as {}: add `alignas({})`",
                     actual_alignment, is_read ? "read" : "written", bytes_text(needed), needed);
}

// The harness chose the buffer's offset and strides, so either the kernel must handle them or the
// harness must constrain them.
std::string cure_buffer_alignment(const Object& buffer, std::uint64_t address,
                                  std::uint32_t needed) {
  const std::int64_t offset = offset_in(buffer, address);
  if (offset % needed == 0) {
    return fmt::format(
        "{0} itself starts {1} past a multiple of {2}: test the pointer before taking this path, "
        "or, if the kernel requires it, give {0} `tilefuzz::align({2})`",
        buffer.name, bytes_text(buffer.bounds.base % needed), needed);
  }
  const Indexing& layout = buffer.indexing;
  const std::vector<std::int64_t> indices = indices_at(buffer, offset);
  if (indices.size() < 2 || buffer.bounds.base % needed != 0) return {};
  const std::int64_t pitch_bytes = layout.strides[indices.size() - 2] * layout.element_bytes;
  const std::int64_t in_row_bytes = indices.back() * layout.strides.back() * layout.element_bytes;
  if (in_row_bytes % needed != 0 || pitch_bytes % needed == 0) return {};
  return fmt::format(
      "the rows of {} are {} apart: take this path only when that is a multiple of {}", buffer.name,
      bytes_text(pitch_bytes), needed);
}

std::string cure_declaration(const AccessFault& fault, const Object& object) {
  const std::uint32_t needed = fault.footprint.alignment;
  const auto offset = static_cast<std::uint32_t>(offset_in(object, fault.address));
  const bool declares_less = object.declared_alignment != 0 && object.declared_alignment < needed;
  if (object.kind == ObjectKind::Frame) {
    // A frame holds all of a function's locals, so the slot may be at any offset.
    const std::uint32_t declared = declares_less ? object.declared_alignment : needed;
    return cure_stack_slot(fault, 1U << std::countr_zero(offset | declared));
  }
  if (offset % needed != 0) return {};
  if (object.kind == ObjectKind::DynamicShared) {
    return fmt::format("declare the `extern __shared__` array `alignas({})`", needed);
  }
  if (!declares_less) return {};
  return fmt::format("declare {} `alignas({})`", name_of(object), needed);
}

std::string cure_alignment(const AccessFault& fault) {
  const ptx::Footprint& footprint = fault.footprint;
  if (fault.object && fault.object->kind == ObjectKind::Buffer) {
    return cure_buffer_alignment(*fault.object, fault.address, footprint.alignment);
  }
  if (fault.object) {
    if (std::string cure = cure_declaration(fault, *fault.object); !cure.empty()) return cure;
  }
  if (footprint.shape == Shape::TensorShared) {
    return "start each tile and stage of a tensor copy at a multiple of 128 bytes";
  }
  if (moves_matrix_rows(fault)) {
    return "start the tile at a multiple of 16 bytes, and pad its rows only by multiples of 16";
  }
  // Indexing cannot misalign a scalar; only a cast can.
  const bool is_scalar = !mentions(fault, ".v2") && !mentions(fault, ".v4") &&
                         !fault.instruction.starts_with("cp.") && footprint.shape == Shape::Bytes;
  if (is_scalar && fault.object && fault.object->kind == ObjectKind::DynamicShared) {
    return fmt::format("round the offset of this piece of dynamic shared memory up to {} bytes",
                       footprint.alignment);
  }
  return {};
}

std::string cure_tensor_overrun(const AccessFault& fault, const TensorMap& map,
                                const Object& object) {
  const bool is_store = fault.footprint.direction != ptx::Direction::Read;
  const std::uint64_t ragged_bytes = map.dimensions[0] * map.strides_bytes[0] % kBoxUnitBytes;
  const std::uint64_t spilled_bytes = kBoxUnitBytes - ragged_bytes;
  const bool reaches_edge = fault.coordinates[0] + std::int64_t{map.box[0]} >
                            static_cast<std::int64_t>(map.dimensions[0]);
  if (is_store && ragged_bytes != 0 && reaches_edge &&
      contains(object.bounds, fault.address, fault.size_bytes - spilled_bytes, false)) {
    return fmt::format(
        "a tensor store clips in whole 16-byte units, so it writes {} past each row: pad the rows "
        "to a multiple of 16 bytes, or store the ragged columns with ordinary accesses",
        bytes_text(spilled_bytes));
  }
  return fmt::format(
      "the map describes more than {} holds: encode the tensor's real dimensions and strides, and "
      "the copy will clip the box",
      object.name.empty() ? "its allocation" : object.name);
}

// An index computed in 32 bits is off by 2^32 elements.
std::string cure_wrapped_index(const Object& object, std::uint64_t address) {
  const std::int64_t offset = offset_in(object, address);
  const auto size = static_cast<std::int64_t>(object.bounds.size_bytes);
  constexpr std::int64_t kSmallNegativeBytes = std::int64_t{1} << 20;
  for (std::int64_t element_bytes = 1; element_bytes <= 16; element_bytes *= 2) {
    if (object.indexing.element_bytes > element_bytes && element_bytes != 1) continue;
    const std::int64_t period = element_bytes << 32;
    if (offset < -kSmallNegativeBytes && offset + period >= period / 2 && offset + period < size) {
      return fmt::format(
          "the offset looks wrapped at 2^31, since index {} would be inside: compute it in 64 bits",
          (offset + period) / element_bytes);
    }
    if (offset >= size && offset < period && period - offset <= kSmallNegativeBytes) {
      return fmt::format(
          "the offset looks like index {} wrapped at 2^32: an unsigned 32-bit value went below "
          "zero",
          (offset - period) / element_bytes);
    }
  }
  return {};
}

std::string cure_spare_matrices(const AccessFault& fault) {
  if (mentions(fault, ".x1")) return {};
  const int matrices = mentions(fault, ".x4") ? 4 : 2;
  const int rows = mentions(fault, ".m16n16") ? 16 : 8;
  const int first_at_fault = std::countr_zero(fault.threads.lanes) / rows;
  if (fault.threads.lanes == 0 || first_at_fault < matrices / 2) return {};
  return fmt::format(
      "`.x{}` takes a row from each of {} lanes, used or not; if the first {} enough, use `.x{}`",
      matrices, matrices * rows, matrices == 4 ? "two matrices are" : "matrix is", matrices / 2);
}

std::string cure_bounds(const AccessFault& fault, const Object& object) {
  const Shape shape = fault.footprint.shape;
  if (shape == Shape::TensorGlobal && fault.map) {
    return cure_tensor_overrun(fault, *fault.map, object);
  }
  if (object.kind == ObjectKind::DynamicShared && object.bounds.size_bytes == 0) {
    return "the launch asked for no dynamic shared memory: give its size as the third argument of "
           "`<<<>>>`";
  }
  if (shape == Shape::TensorShared && fault.map && box_bytes(*fault.map) < fault.size_bytes &&
      contains(object.bounds, fault.address, box_bytes(*fault.map), false)) {
    return fmt::format(
        "with this swizzle each {}-byte row takes {}: widen the box or use a narrower swizzle",
        box_row_bytes(*fault.map), fault.map->swizzle_bytes);
  }
  if (moves_matrix_rows(fault)) return cure_spare_matrices(fault);
  if (object.space != Space::Global) return {};

  const bool is_async_source = fault.instruction.starts_with("cp.async.c");
  if (is_async_source && contains(object.bounds, fault.address, 1, false)) {
    return "pass the number of bytes that are left as the source size; the rest is filled with "
           "zeros";
  }
  return fault.landed_in ? "" : cure_wrapped_index(object, fault.address);
}

}  // namespace

std::string cure_for_wild_address(const AccessFault& fault) {
  constexpr std::uint64_t kLowestHostAddress = 1 << 22;
  constexpr std::uint64_t kEndOfHostAddresses = std::uint64_t{1} << 47;
  if (fault.space != Space::Global || fault.address < kLowestHostAddress ||
      fault.address >= kEndOfHostAddresses) {
    return {};
  }
  return "if this is a pointer to host memory, copy its data to memory from cudaMalloc, and pass "
         "that";
}

std::string cure_for(const AccessFault& fault) {
  switch (fault.rule) {
    case Rule::AllowedSpace:
      return cure_space(fault);
    case Rule::SizeMultiple:
      return cure_size_multiple(fault);
    case Rule::SizeLimit:
      if (fault.footprint.shape == Shape::Lines) return {};
      return fmt::format("limit the source size to {}", fault.footprint.size_bytes);
    case Rule::Alignment:
      return cure_alignment(fault);
    case Rule::DeclaredAlignment:
      if (!fault.object || fault.address % fault.footprint.advised_alignment != 0) return {};
      return cure_declaration(fault, *fault.object);
    case Rule::Bounds:
      return fault.object ? cure_bounds(fault, *fault.object) : "";
    case Rule::BoxAlignment:
      return "round the innermost coordinate down to a multiple of 16 bytes";
    case Rule::Liveness:
      if (!fault.object || fault.object->kind != ObjectKind::Buffer) return {};
      return fault.map ? "encode the tensor map for each call, or cache it by its address too"
                       : "take the pointer from each call's arguments, and do not keep it";
    case Rule::MapEncoded:
    case Rule::MapRank:
    case Rule::MapUse:
    case Rule::PackedStart:
    case Rule::PixelRange:
    case Rule::StoreCoordinate:
    case Rule::Permission:
      break;
  }
  return {};
}

}  // namespace tilefuzz::shadow
