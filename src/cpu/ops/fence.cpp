// fence and membar (PTX ISA 9.7.13.4), and the fence and groups of wgmma (9.7.15.7). One warp runs
// at a time and wgmma computes at issue, so these move no data: they matter to the checkers.
#include "cpu/exec/instruction_decoder.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {
namespace {

template <Fence kFence>
void fence(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  state.launch->tell(&Checker::on_fence, Step{state, op, lanes}, kFence);
}

void fence_both_proxies(Warp& warp, const Op& op, LaneMask lanes) {
  fence<Fence::SharedProxy>(warp, op, lanes);
  fence<Fence::GlobalProxy>(warp, op, lanes);
}

Handler decode_fence(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  if (instruction.has("async") || instruction.has("async::generic")) {
    if (instruction.has("global")) return fence<Fence::GlobalProxy>;
    return instruction.space() == ptx::Space::Shared ? fence<Fence::SharedProxy>
                                                     : fence_both_proxies;
  }
  if (instruction.has("proxy") || instruction.has("mbarrier_init")) return no_effect;
  if (instruction.has("acquire")) return fence<Fence::Acquire>;
  return instruction.has("cta") || instruction.has("cluster") ? fence<Fence::InCluster>
                                                              : fence<Fence::InDevice>;
}

void commit_wgmmas(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  state.launch->tell(&Checker::on_commit, Step{state, op, lanes}, Queue::Wgmmas);
  ++state.wgmma_groups;
  state.block->wake_warpgroup(state);
}

// A group is done only when all four warps have issued it.
void wait_for_wgmmas(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const auto newest = op.options<std::uint32_t>();
  if (state.block->warps_behind(state, state.wgmma_groups_but(newest)) != 0) {
    state.suspend(lanes, &op, Wait::Warpgroup);
  } else {
    state.launch->tell(&Checker::on_wait, Step{state, op, lanes}, Queue::Wgmmas, newest);
  }
}

}  // namespace

void add_fences(InstructionSet& set) {
  set["fence"] = set["membar"] = decode_fence;
  set["wgmma.fence"] = [](Decoder& decoder) -> Handler {
    decoder.gather_warp();
    return fence<Fence::Wgmma>;
  };
  set["wgmma.commit_group"] = [](Decoder& decoder) -> Handler {
    decoder.gather_warp();
    return commit_wgmmas;
  };
  set["wgmma.wait_group"] = [](Decoder& decoder) -> Handler {
    internals_of(decoder).transfers_control();
    decoder.options(static_cast<std::uint32_t>(decoder.operand(0).value));
    return wait_for_wgmmas;
  };
}

}  // namespace tilefuzz::cpu
