// The modifiers and operands that several instructions of tcgen05 have.
#pragma once

#include <cstdint>

#include "cpu/events/tensor_work.hpp"
#include "cpu/ops/form.hpp"

namespace tilefuzz::cpu::ops {

inline std::uint8_t take_cta_group(Form& form) {
  return 1 + required(form.take_one_of({"cta_group::1", "cta_group::2"}), "it has no .cta_group");
}

// An address takes two sources: its register and its offset.
constexpr int kAddressSources = 2;

inline void bind_tensor_address(Form& form, int operand) {
  const ptx::Operand& address = form.decoder().operand(operand);
  require(address.kind == ptx::Operand::Kind::Address, "it needs an address in tensor memory");
  form.decoder().source(address.parts.at(0), Type::U32);
  form.bind_literal(address.value, Type::U32);
}

template <typename T>
T operand_of(const Step& step, int source) {
  return step.warp.row<T>(step.op.sources[source])[first_lane(step.lanes)];
}

inline TensorAddress tensor_address_at(const Step& step, int source) {
  return TensorAddress::of(operand_of<std::uint32_t>(step, source) +
                           operand_of<std::uint32_t>(step, source + 1));
}

// Each thread that runs an mma, a cp or a shift issues the whole of it.
template <void (*kIssue)(WarpState&, const Step&)>
void issue_by_each_thread(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  state.block->tensor_memory.has_uncommitted_work = true;
  for (const int lane : EachLane(lanes)) kIssue(state, {state, op, lane_bit(lane)});
}

// Moves the cells as tcgen05.shift does, and tells the checkers.
void shift_rows(WarpState& warp, const Step& step, Block& owner, std::uint32_t first_column);

}  // namespace tilefuzz::cpu::ops
