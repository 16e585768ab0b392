// cvta, isspacep, mapa and getctarank (PTX ISA 9.7.9.19 to 9.7.9.24), and the stack instructions
// (9.7.17).
#include <fmt/core.h>

#include <algorithm>

#include "cpu/exec/address_space.hpp"
#include "cpu/exec/instruction_decoder.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/exec/rows.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::Type;

// Sets the destination to `rule` of the first source.
template <typename Rule>
void map_addresses(Warp& warp, const Op& op, LaneMask lanes, const Rule& rule) {
  Row<std::uint64_t> addresses = integers(warp, op.sources[0]);
  for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = rule(addresses[lane], lane);
  write_integers(warp, op.destinations[0], addresses, lanes);
}

void add_window(Warp& warp, const Op& op, LaneMask lanes) {
  const auto window = op.options<std::uint64_t>();
  const Row<std::uint64_t>& addresses = warp.row<std::uint64_t>(op.sources[0]);
  Row<std::uint64_t> moved;
  for (int lane = 0; lane < kWarpSize; ++lane) moved[lane] = addresses[lane] + window;
  warp.write(op.destinations[0], moved, lanes);
}

// The parameters of a device function lie on the stack.
void parameter_to_generic(Warp& warp, const Op& op, LaneMask lanes) {
  map_addresses(warp, op, lanes, [](std::uint64_t address, int /*lane*/) {
    return address + (address >= kFirstLocalAddress ? kLocalWindow : kParamWindow);
  });
}

Handler decode_cvta(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  if (ptx::bits_of(instruction.types().at(0)) != 64)
    throw Unsupported("addresses are 64 bits wide");
  decoder.destination(0, Type::U64);
  decoder.source(1, Type::U64);
  const std::uint64_t window = window_of(instruction.space());
  if (instruction.space() == Space::Param && !instruction.has("to")) return parameter_to_generic;
  decoder.options(instruction.has("to") ? 0 - window : window);
  return add_window;
}

struct SpaceTest {
  Space space;
  bool cluster;
};

bool is_in_space(const WarpState& warp, std::uint64_t address, SpaceTest test) {
  const Space space = space_of_generic(address);
  if (test.space == Space::Shared) {
    const std::uint64_t rank = (address - kSharedWindow) >> kSharedRankShift;
    return space == Space::Shared && (test.cluster || rank == warp.block->rank);
  }
  // The kernel's parameters lie within the global window (PTX ISA 9.7.9.19).
  if (space == Space::Param && test.space == Space::Global) return true;
  if (space != Space::Global) return space == test.space;
  if (has_window(test.space)) return false;
  if (test.space == Space::Global) return true;
  const shadow::Object* object = warp.launch->memory.objects().find(address);
  return object != nullptr && object->space == Space::Const;
}

void test_space(Warp& warp, const Op& op, LaneMask lanes) {
  LaneMask inside = 0;
  for (const int lane : EachLane(lanes)) {
    if (is_in_space(state_of(warp), integer(warp, op.sources[0], lane), op.options<SpaceTest>())) {
      inside |= lane_bit(lane);
    }
  }
  warp.write_predicate(op.destinations[0], inside, lanes);
}

Handler decode_isspacep(Decoder& decoder) {
  decoder.destination(0, Type::Pred);
  decoder.source(1, Type::U64);
  decoder.options(
      SpaceTest{decoder.instruction().space(), decoder.instruction().has("shared::cluster")});
  return test_space;
}

constexpr std::uint64_t kRankBits = (kWindowBytes - 1) & ~std::uint64_t{kSharedOffsetMask};

void map_to_rank(Warp& warp, const Op& op, LaneMask lanes) {
  const Row<std::uint32_t>& ranks = warp.row<std::uint32_t>(op.sources[1]);
  map_addresses(warp, op, lanes, [&](std::uint64_t address, int lane) {
    // A rank too large for its bits must not wrap around to a real one.
    const std::uint64_t rank_bits = std::uint64_t{ranks[lane]} << kSharedRankShift;
    return (address & ~kRankBits) | std::min(rank_bits, kRankBits);
  });
}

void rank_of_address(Warp& warp, const Op& op, LaneMask lanes) {
  map_addresses(warp, op, lanes, [](std::uint64_t address, int /*lane*/) {
    return (address & kRankBits) >> kSharedRankShift;
  });
}

Handler decode_mapa(Decoder& decoder) {
  const Type type = decoder.instruction().types().at(0);
  decoder.destination(0, type);
  decoder.source(1, type);
  decoder.source(2, Type::U32);
  return map_to_rank;
}

Handler decode_getctarank(Decoder& decoder) {
  decoder.destination(0, Type::U32);
  decoder.source(1, decoder.instruction().types().at(0));
  return rank_of_address;
}

// Lanes that ask for the same size share one object, of which each has its own copy.
void allocate_on_stack(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr std::uint64_t kGapBytes = 4096;
  constexpr std::uint32_t kWidestSpanBytes = 64 << 20;
  // Lanes that part ways make objects of their own, so a warp gets several stacks' worth.
  constexpr std::size_t kMostStoredBytes = std::size_t{8} * kLargestStackBytes * kWarpSize;
  constexpr std::uint32_t kHighestTop = 0xc000'0000;
  WarpState& state = state_of(warp);
  Activation& activation = *state.activation;
  const Row<std::uint64_t> sizes = integers(warp, op.sources[0]);
  for (LaneMask rest = lanes; rest != 0;) {
    const std::uint64_t size_bytes = sizes[first_lane(rest)];
    const LaneMask alike = lanes_equal_to(sizes, size_bytes) & rest;
    rest &= ~alike;
    if (size_bytes > kLargestStackBytes - std::min(activation.stack_bytes, kLargestStackBytes) ||
        activation.allocated_bytes > kMostStoredBytes || activation.stack_top > kHighestTop ||
        activation.stack_top - activation.frame_address > kWidestSpanBytes) {
      state.launch->trap(state, *op.site, alike,
                         fmt::format("the stack overflows: alloca asks for {} bytes", size_bytes));
    }
    const std::size_t stored_bytes = (size_bytes + kWidestAccessBytes) * kWarpSize;
    activation.allocated_bytes += stored_bytes;
    activation.allocations.push_back(
        {{.kind = shadow::ObjectKind::Frame,
          .space = Space::Local,
          .bounds = {.base = activation.stack_top, .size_bytes = size_bytes},
          .name = activation.routine->function->name},
         std::vector<std::byte>(stored_bytes),
         std::vector<Mark>(stored_bytes, kUnwritten)});
    fill(warp, op.destinations[0], activation.stack_top, alike);
    activation.stack_top += align_up(size_bytes, kGapBytes) + kGapBytes;
  }
}

void save_stack(Warp& warp, const Op& op, LaneMask lanes) {
  fill(warp, op.destinations[0], state_of(warp).activation->stack_top, lanes);
}

// While other lanes are in the function, what lies above the mark may be theirs.
void restore_stack(Warp& warp, const Op& op, LaneMask lanes) {
  Activation& activation = *state_of(warp).activation;
  if (lanes != activation.lanes) return;
  std::uint64_t mark = 0;
  for (const int lane : EachLane(lanes)) mark = std::max(mark, integer(warp, op.sources[0], lane));
  while (!activation.allocations.empty() &&
         activation.allocations.back().object.bounds.base >= mark) {
    activation.stack_top = activation.allocations.back().object.bounds.base;
    activation.allocated_bytes -= activation.allocations.back().bytes.size();
    activation.allocations.pop_back();
  }
}

Handler decode_stack(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  const Type type = instruction.types().at(0);
  if (instruction.is("stackrestore")) {
    decoder.source(0, type);
    return restore_stack;
  }
  decoder.destination(0, type);
  if (instruction.is("stacksave")) return save_stack;
  decoder.source(1, type);
  return allocate_on_stack;
}

}  // namespace

void add_addresses(InstructionSet& set) {
  set["cvta"] = decode_cvta;
  set["isspacep"] = decode_isspacep;
  set["mapa"] = decode_mapa;
  set["getctarank"] = decode_getctarank;
  set["alloca"] = set["stacksave"] = set["stackrestore"] = decode_stack;
}

}  // namespace tilefuzz::cpu
