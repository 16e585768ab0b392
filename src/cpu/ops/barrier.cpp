// bar, barrier, bar.warp.sync and barrier.cluster (PTX ISA 9.7.13.1 to 9.7.13.3).
#include "cpu/exec/instruction_decoder.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/exec/rows.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::Type;

// The sources are the barrier, the thread count and, for a reduction, the predicate.
template <bool kWaits>
void arrive_in_block(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const int lane = first_lane(lanes);
  state.block->arrive(state, op,
                      {.barrier = warp.row<std::uint32_t>(op.sources[0])[lane],
                       .expected_threads = warp.row<std::uint32_t>(op.sources[1])[lane],
                       .waits = kWaits,
                       .reduces = op.source_count > 2,
                       .votes = op.source_count > 2 ? warp.predicate(op.sources[2]) : 0});
}

void give_count(Warp& warp, const Op& op, LaneMask lanes) {
  fill(warp, op.destinations[0], state_of(warp).tally.true_threads, lanes);
}

void give_all(Warp& warp, const Op& op, LaneMask lanes) {
  const BarrierTally& tally = state_of(warp).tally;
  fill(warp, op.destinations[0], tally.true_threads == tally.threads ? 1 : 0, lanes);
}

Handler decode_block_barrier(Decoder& any) {
  InstructionDecoder& decoder = internals_of(any);
  const ptx::Instruction& instruction = decoder.instruction();
  const bool reduces = instruction.has("red");
  const int barrier_operand = reduces ? 1 : 0;
  decoder.gather_warp();
  decoder.source(barrier_operand, Type::U32);
  if (decoder.operand_count() > (reduces ? 3 : 1)) {
    decoder.source(barrier_operand + 1, Type::U32);
  } else {
    decoder.literal_source(0);
  }
  if (reduces) {
    decoder.source(decoder.operand_count() - 1, Type::Pred);
    decoder.destination(0, instruction.has("popc") ? Type::U32 : Type::Pred);
    // As a predicate, the count says whether any thread voted.
    decoder.finish_with(instruction.has("and") ? give_all : give_count);
  }
  return instruction.has("arrive") ? arrive_in_block<false> : arrive_in_block<true>;
}

Handler decode_warp_barrier(Decoder& decoder) {
  decoder.gather_lanes(0);
  return no_effect;
}

void arrive_in_cluster(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  state.launch->tell(&Checker::on_cluster_arrival, Step{state, op, lanes}, op.options<bool>());
  state.block->cluster->arrive(state, lanes);
}

void wait_in_cluster(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const LaneMask waiting = lanes & state.at_cluster_barrier;
  if (waiting != 0) state.suspend(waiting, &op + 1, Wait::ClusterBarrier);
}

void end_cluster_wait(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  state.launch->tell(&Checker::on_cluster_wait_end, Step{state, op, lanes});
}

Handler decode_cluster_barrier(Decoder& decoder) {
  decoder.options(decoder.instruction().has("relaxed"));
  if (decoder.instruction().has("arrive")) return arrive_in_cluster;
  internals_of(decoder).transfers_control();
  internals_of(decoder).finish_with(end_cluster_wait);
  return wait_in_cluster;
}

}  // namespace

void add_barriers(InstructionSet& set) {
  set["bar"] = set["barrier"] = decode_block_barrier;
  set["bar.warp"] = decode_warp_barrier;
  set["barrier.cluster"] = decode_cluster_barrier;
}

}  // namespace tilefuzz::cpu
