// tensormap.replace and tensormap.cp_fenceproxy (PTX ISA 9.7.9.28, 9.7.13.16).
#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "cpu/access/executor.hpp"
#include "cpu/memory/tensor_map.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/state/rows.hpp"
#include "shadow/rules/tensor_map_encoding.hpp"

namespace tilefuzz::cpu {
namespace {

using shadow::TensorMap;
using Value = std::uint64_t;

// A code with no meaning leaves a map that no copy accepts.
constexpr std::uint32_t kInvalid = 0xff;

template <std::size_t kCount>
std::uint32_t decoded(Value code, const std::array<std::uint32_t, kCount>& meanings) {
  return code < kCount ? meanings[code] : kInvalid;
}

// From the instruction's element type codes to those of CUtensorMapDataType.
constexpr std::array<std::uint32_t, 16> kDataTypes{0,  1, 2, 3,  4,  5,  6,  7,
                                                   10, 8, 9, 11, 12, 13, 14, 15};
// Only sm_103a has it, and only this instruction can ask for it.
constexpr std::int64_t kSwizzle96 = 4;

struct Field {
  std::string_view name;
  int dimensions;  // that the ordinal operand can name; 0 if there is no such operand
  void (*set)(TensorMap& map, int dimension, Value value);
};

constexpr std::array<Field, 11> kFields{{
    {"global_address", 0, [](TensorMap& map, int, Value value) { map.base = value; }},
    {"rank", 0, [](TensorMap& map, int, Value value) { map.rank = value + 1; }},
    {"box_dim", 5, [](TensorMap& map, int d, Value value) { map.box[d] = value; }},
    {"global_dim", 5, [](TensorMap& map, int d, Value value) { map.dimensions[d] = value; }},
    {"global_stride", 4,
     [](TensorMap& map, int d, Value value) { map.strides_bytes[d + 1] = value; }},
    {"element_stride", 5,
     [](TensorMap& map, int d, Value value) { map.element_strides[d] = value; }},
    {"elemtype", 0,
     [](TensorMap& map, int, Value code) { map.data_type = decoded(code, kDataTypes); }},
    {"interleave_layout", 0,
     [](TensorMap& map, int, Value code) {
       map.interleave_bytes = decoded(code, shadow::kInterleaveBytes);
     }},
    {"swizzle_mode", 0,
     [](TensorMap& map, int, Value code) {
       map.swizzle_bytes = decoded(code, shadow::kSwizzleBytes);
     }},
    {"swizzle_atomicity", 0,
     [](TensorMap& map, int, Value code) {
       map.swizzle_atom = static_cast<shadow::SwizzleAtom>(std::min<Value>(code, kInvalid));
     }},
    {"fill_mode", 0, [](TensorMap& map, int, Value code) { map.nan_fill = code; }},
}};

struct Edit {
  const Field* field;
  int dimension;
};

void replace(Warp& warp, const Op& op, LaneMask lanes) {
  const auto edit = op.options<Edit>();
  for (const int lane : EachLane(lanes)) {
    std::byte* bytes = warp.pointers[0][lane];
    TensorMap map = tensor_map_fields(bytes);
    edit.field->set(map, edit.dimension, integer(warp, op.sources[0], lane));
    encode_tensor_map(map, bytes);
  }
  note_write(state_of(warp));
}

Handler decode_replace(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  if (instruction.has("swizzle_mode") && decoder.operand(1).value == kSwizzle96) {
    throw Unsupported("the 96-byte swizzle is not modelled");
  }
  for (const Field& field : kFields) {
    if (!instruction.has(field.name)) continue;
    const std::int64_t dimension = field.dimensions == 0 ? 0 : decoder.operand(1).value;
    if (dimension < 0 || (dimension != 0 && dimension >= field.dimensions)) return nullptr;
    decoder.source(decoder.operand_count() - 1,
                   instruction.has("b64") ? ptx::Type::B64 : ptx::Type::B32);
    decoder.options(Edit{&field, static_cast<int>(dimension)});
    return replace;
  }
  return nullptr;
}

void copy_map(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  const int lane = first_lane(lanes);
  std::memmove(warp.pointers[0][lane], warp.pointers[1][lane], shadow::kTensorMapBytes);
  note_write(state_of(warp));
}

Handler decode_map_copy(Decoder& decoder) {
  decoder.gather_warp();
  return copy_map;
}

}  // namespace

void add_tensor_map_edits(InstructionSet& set) {
  set["tensormap.replace"] = decode_replace;
  set["tensormap.cp_fenceproxy"] = decode_map_copy;
}

}  // namespace tilefuzz::cpu
