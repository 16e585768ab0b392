// tcgen05.commit, wait and fence (PTX ISA 9.7.16.8.5, 9.7.16.11, 9.7.16.12). The work is done when
// it is issued, and a commit arrives once it is waited for. The rest matters only to the checkers.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/ops/tcgen05_operands.hpp"
#include "cpu/state/mbarrier.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

void commit_work(WarpState& warp, const Step& step) {
  blocks_of_group(step, step.op.options<std::uint8_t>());
  Executor& executor = executor_of(warp);
  const Cluster& cluster = *warp.block->cluster;
  const int lane = first_lane(step.lanes);
  std::byte* named = warp.pointers[0][lane];
  const Block& home = *cluster.owner_of(named);
  executor.progress.note_change();
  // The work takes time, in which the other warps see the phase before this one end. CUTLASS's
  // tutorials rely on that.
  warp.turn_is_over = true;
  if (step.op.source_count == 0) return arrive_after_work(executor.listener, step, home, named);

  const std::uint32_t ranks = ops::operand_of<std::uint32_t>(step, 0) & 0xffff;
  if (ranks >> cluster.blocks.size() != 0) {
    stop_at(step, Kind::BarrierMisuse,
            fmt::format("its mask {:#x} names the block of rank {}, but the cluster has {}", ranks,
                        last_lane(ranks), counted(cluster.blocks.size(), "block")));
  }
  for (const int rank : EachLane(ranks)) {
    const Block& owner = *cluster.blocks[rank];
    std::byte* place = owner.shared + (named - home.shared);
    if (&owner != &home && executor.needs_transfers()) {
      const Span span = span_at(cluster, place, sizeof(Mbarrier), lane);
      executor.run_transfer({step, AsyncWork::None, {}, {}, {&span, 1}}, [] {});
    }
    arrive_after_work(executor.listener, step, owner, place);
  }
}

// Each thread makes an arrival of its own, so a whole warp would run through many phases.
void commit_by_each_thread(Warp& warp, const Op& op, LaneMask lanes) {
  std::byte* place = warp.pointers[0][first_lane(lanes)];
  LaneMask alike = 0;
  for (const int lane : EachLane(lanes))
    alike |= warp.pointers[0][lane] == place ? lane_bit(lane) : 0;
  const Mbarrier& barrier = Mbarrier::at(place);
  if (barrier.is_initialized != 0 && std::popcount(alike) > std::max<int>(barrier.expected, 1)) {
    stop_at({state_of(warp), op, alike}, Kind::BarrierMisuse,
            fmt::format("each of {} threads arrives, but a phase of the mbarrier expects only {}",
                        std::popcount(alike), +barrier.expected),
            "let one thread issue the products and the commit: choose it with elect.sync");
  }
  Block& block = *state_of(warp).block;
  Cluster& cluster = *block.cluster;
  const bool has_work = std::exchange(block.tensor_memory.has_uncommitted_work, false);
  const bool must_wait = has_work || cluster.has_held_arrivals();
  // Work ends in order.
  if (has_work) cluster.finish_commit(nullptr);
  for (const int lane : EachLane(lanes))
    commit_work(state_of(warp), {state_of(warp), op, lane_bit(lane)});
  if (!must_wait) cluster.finish_commit(nullptr);
}

Handler decode_commit(Decoder& decoder) {
  ops::Form form(decoder);
  decoder.options(ops::take_cta_group(form));
  for (const char* word : {"commit", "mbarrier::arrive::one", "shared::cluster", "b64"})
    form.take(word);
  const bool is_multicast = form.take("multicast::cluster");
  form.require_operands(is_multicast ? 2 : 1);
  form.finish();
  if (is_multicast) decoder.source(1, ptx::Type::U16);
  decoder.site().on_refusal = stop_launch;
  return decoder.site().checks.empty() ? nullptr : commit_by_each_thread;
}

template <AsyncWork kWork>
Handler decode_tensor_wait(Decoder& decoder) {
  decoder.gather_warp();
  return [](Warp& warp, const Op& op, LaneMask lanes) {
    listener_of(warp).on_tensor_wait({state_of(warp), op, lanes}, kWork);
  };
}

Handler decode_tensor_fence(Decoder& /*decoder*/) {
  return [](Warp& warp, const Op& op, LaneMask lanes) {
    listener_of(warp).on_fence({state_of(warp), op, lanes}, Fence::TensorCore);
  };
}

}  // namespace

void add_tensor_synchronization(InstructionSet& set) {
  set["tcgen05.commit"] = decode_commit;
  set["tcgen05.wait::ld"] = decode_tensor_wait<AsyncWork::TensorLoad>;
  set["tcgen05.wait::st"] = decode_tensor_wait<AsyncWork::TensorStore>;
  set["tcgen05.fence::before_thread_sync"] = set["tcgen05.fence::after_thread_sync"] =
      decode_tensor_fence;
}

}  // namespace tilefuzz::cpu
