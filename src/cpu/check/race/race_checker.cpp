#include "cpu/check/race/race_checker.hpp"

#include <algorithm>

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {
namespace {

bool is_on_stack(std::span<const Span> spans) {
  return std::ranges::all_of(spans,
                             [](const Span& span) { return span.space == ptx::Space::Local; });
}

}  // namespace

[[gnu::flatten]] Record record_of(Ordering& ordering, const Transfer& transfer, bool writes) {
  const Traits& traits = transfer.traits();
  const WarpState& warp = transfer.warp;
  // A copy that reduces reads its source as any other does.
  const bool is_strong_side = writes || !traits.is_update;
  return {.stamp = ordering.stamp(transfer, writes),
          .origin = warp.origin_of(transfer.op),
          .lanes = transfer.lanes,
          .strength = is_strong_side ? traits.strength : Strength::Weak,
          .writes = writes,
          .is_update = writes && traits.is_update,
          .is_collective = traits.is_collective,
          .observes = traits.observes,
          .needs_proxy_fence = writes && transfer.agent == Agent::Thread &&
                               !transfer.op.site->checks.back().footprint.is_mbarrier,
          .is_global = writes && transfer.writes.front().space == ptx::Space::Global,
          .word_count = traits.word_count};
}

void RaceChecker::on_launch_begin(Launch& launch) {
  launch.add_plain_listener(*this);
  state_.history.clear();
  state_.disputes.clear();
  has_phases_ = volume(launch.cluster_size) == 1;
}

void RaceChecker::on_launch_end(Launch& launch, LaunchStatus /*status*/) {
  state_.log.end_launch(launch);
}

void RaceChecker::on_block_begin(Launch& launch, Block& block) {
  phases_.seat(block).start();
  state_.log.contested.forget(block.shared, kSharedSpanBytes);
  for (const shadow::Object& object : launch.kernel->shared.objects) {
    state_.history.forget(block.shared + object.bounds.base, object.bounds.size_bytes);
  }
}

// The allocator orders a block's new owner after its old one.
void RaceChecker::on_allocation(const std::byte* bytes, std::size_t size_bytes) {
  state_.history.forget(bytes, size_bytes);
}

void RaceChecker::on_barrier_release(Block& block, std::uint32_t barrier) {
  if (!has_phases_ || !block.is_whole(block.barriers[barrier])) return;
  phases_[block].end(state_.history);
}

void RaceChecker::make_room(Launch& launch) {
  if (state_.history.make_room()) return;
  launch.note_unchecked("it touches too much memory for all its races to be found",
                        "run it on a smaller problem");
  state_.history.clear();
}

template <typename Use>
void RaceChecker::with_recorders(const Transfer& transfer, const Record& access,
                                 std::uint32_t settled, const Use& use) {
  const WarpClocks& clocks = ordering_.clocks_of(transfer.warp);
  const RecordRange range{settled, state_.history.next_record()};
  for (const View& view : clocks.views()) {
    if ((view.lanes & transfer.lanes) == 0) continue;
    const Viewpoint viewpoint(transfer, access, clocks, view.knowledge);
    const bool has_all = access.is_collective || (transfer.lanes & ~view.lanes) == 0;
    const LaneMask lanes = has_all ? kAllLanes : view.lanes;
    Recorder recorder(state_, transfer, viewpoint, clocks, lanes, range);
    use(recorder, lanes);
  }
}

void RaceChecker::record(const Transfer& transfer, const Record& access, const Hull& hull) {
  make_room(*transfer.warp.launch);
  const Phase& phase = phases_[*transfer.warp.block];
  const std::uint32_t settled =
      transfer.agent == Agent::Thread ? phase.settled_records(hull, state_.history) : 0;
  with_recorders(transfer, access, settled, [&](Recorder& recorder, LaneMask /*lanes*/) {
    recorder.record(access.writes ? transfer.writes : transfer.reads);
  });
}

Hull RaceChecker::hull_of(const Transfer& transfer, std::span<const Span> spans) const {
  return has_phases_ ? Hull::of(transfer.warp.shared, spans) : Hull{.has_all_spans = false};
}

void RaceChecker::catch_up(Phase& phase) {
  phase.catch_up([&](const Phase::Read& read, std::span<const Span> spans) {
    const Transfer transfer{{*read.warp, *read.op, read.record.lanes}, Agent::Thread, spans};
    record(transfer, read.record, hull_of(transfer, spans));
  });
}

[[gnu::always_inline]] inline void RaceChecker::read(const Transfer& transfer) {
  const Record access = record_of(ordering_, transfer, false);
  const Hull hull = hull_of(transfer, transfer.reads);
  Phase& phase = phases_[*transfer.warp.block];
  if (transfer.agent != Agent::Thread) {
    phase.note_async(hull);
  } else if (phase.can_put_off(hull)) {
    if (phase.is_full()) catch_up(phase);
    return phase.put_off(transfer, access, hull);
  }
  record(transfer, access, hull);
}

void RaceChecker::write(const Transfer& transfer) {
  const Hull hull = hull_of(transfer, transfer.writes);
  Phase& phase = phases_[*transfer.warp.block];
  if (phase.has_put_off(hull)) catch_up(phase);
  if (transfer.agent == Agent::Thread) {
    phase.note_writes(hull);
  } else {
    phase.note_async(hull);
  }
  if (transfer.op.is_guarded) state_.log.spare_reads.note_guarded_write(transfer);
  write_ = record_of(ordering_, transfer, true);
  record(transfer, write_, hull);
  if (!state_.disputes.empty()) note_disputed_bytes(transfer);
}

void RaceChecker::on_transfer(const Transfer& transfer) {
  if (!transfer.barriers.empty()) {
    with_recorders(
        transfer, record_of(ordering_, transfer, false), 0,
        [&](Recorder& recorder, LaneMask /*lanes*/) { recorder.check(transfer.barriers); });
  }
  if (ContestedBytes& contested = state_.log.contested; !contested.empty()) [[unlikely]] {
    contested.note_reads(transfer.traits().is_update ? transfer.writes : transfer.reads);
    if (!transfer.writes.empty())
      contested.note_writes(transfer.writes, ordering_.stamp(transfer, true));
  }
  if (!is_on_stack(transfer.reads)) read(transfer);
  if (!is_on_stack(transfer.writes)) write(transfer);
}

// A copy may land at any time, so it may as well be now, when its value is wanted.
void RaceChecker::note_disputed_bytes(const Transfer& transfer) {
  const bool any_is_a_copy = std::ranges::any_of(state_.disputes, [&](const Dispute& dispute) {
    return state_.history[dispute.earlier].stamp.role != Role::Writes;
  });
  if (any_is_a_copy) transfer.warp.launch->finish_copies();
  for (Dispute& dispute : state_.disputes) {
    std::copy_n(dispute.spot.bytes, dispute.spot.size_bytes, dispute.before.begin());
  }
}

void RaceChecker::on_written(const Transfer& transfer) {
  if (state_.disputes.empty()) return;
  if (copies(transfer.agent)) transfer.warp.launch->finish_copies();
  with_recorders(transfer, write_, 0, [&](Recorder& recorder, LaneMask lanes) {
    for (const Dispute& dispute : state_.disputes) {
      if (has_lane(lanes, dispute.spot.span.lane)) recorder.settle(dispute);
    }
  });
  state_.disputes.clear();
}

}  // namespace tilefuzz::cpu
