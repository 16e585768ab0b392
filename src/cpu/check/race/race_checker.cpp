#include "cpu/check/race/race_checker.hpp"

#include <algorithm>

#include "cpu/memory/address_space.hpp"
#include "cpu/state/fault_log.hpp"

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
  const bool is_strong = (writes || !traits.is_update) && traits.manner != Manner::Hinted;
  const bool is_load = !writes && transfer.work == AsyncWork::None;
  return {
      .stamp = ordering.stamp(transfer, writes),
      .stack = warp.stack_of(transfer.op),
      .lanes = transfer.lanes,
      .strength = is_strong ? traits.strength : Strength::Weak,
      .quarter_bit = transfer.quarter_bit,
      .writes = writes,
      .is_update = writes && traits.is_update,
      .is_collective = traits.is_collective,
      .observes = is_strong && traits.observes,
      .needs_proxy_fence = writes ? writes_before_proxy(transfer, transfer.work) &&
                                        !transfer.op.site->checks.back().footprint.is_mbarrier
                                  : traits.may_be_pending,
      .is_global = writes && transfer.writes.front().space == ptx::Space::Global,
      .needs_acquire = is_load && traits.strength == Strength::Weak && transfer.barriers.empty(),
      .is_read_only = traits.manner == Manner::ReadOnly,
      .is_volatile_store = writes && traits.manner == Manner::Volatile,
      .word_count = traits.word_count};
}

void RaceChecker::on_launch_begin(const Launch& launch) {
  state_.history.clear();
  state_.unordered_writes.clear();
  state_.log.loads.on_launch_begin(*launch.kernel);
  state_.log.spare_reads.on_launch_begin(*launch.entry);
  has_phases_ = volume(launch.cluster_size) == 1 && !screen_.exact().empty();
}

void RaceChecker::on_block_begin(const Block& block) {
  state_.log.cached_lines.seat(block).invalidate();
  Phase& phase = phases_.seat(block);
  if (screen_.exact().empty()) return;
  phase.start();
  state_.log.spare_slots.forget(block.shared, kSharedSpanBytes);
  for (const shadow::Object* object : block.warps.front().launch->shared_objects) {
    // Whole pages also get their widest cells back.
    const std::uint64_t first = object->bounds.base / kPageBytes * kPageBytes;
    const std::uint64_t end = align_up(object->bounds.base + object->bounds.size_bytes, kPageBytes);
    state_.history.forget(block.shared + first, end - first);
  }
}

// The allocator orders a block's new owner after its old one.
void RaceChecker::on_allocation(const std::byte* bytes, std::size_t size_bytes) {
  state_.history.forget(bytes, size_bytes);
}

void RaceChecker::on_barrier_release(const Block& block, std::uint32_t barrier) {
  if (!has_phases_ || !block.is_whole(block.barriers[barrier])) return;
  phases_[block].end(state_.history);
}

void RaceChecker::make_room(FaultLog& faults) {
  if (state_.history.make_room()) return;
  faults.note_unchecked("it touches too much memory for all its races to be found",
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
    const Viewpoint viewpoint(*transfer.warp.block, transfer.work, access, clocks, view.knowledge);
    const bool has_all = access.is_collective || (transfer.lanes & ~view.lanes) == 0;
    const LaneMask lanes = has_all ? kAllLanes : view.lanes;
    Recorder recorder(state_, transfer, viewpoint, clocks, lanes, range);
    use(recorder, lanes);
  }
}

void RaceChecker::record(const Transfer& transfer, const Record& access,
                         const ReachedAreas& areas) {
  make_room(*transfer.warp.faults);
  const Phase& phase = phases_[*transfer.warp.block];
  const std::uint32_t settled =
      transfer.work == AsyncWork::None ? phase.settled_records(areas, state_.history) : 0;
  with_recorders(transfer, access, settled, [&](Recorder& recorder, LaneMask /*lanes*/) {
    recorder.record(access.writes ? transfer.writes : transfer.reads);
    if (const LaneMask lanes = recorder.repeating_lanes(); lanes != 0 && !access.writes)
      state_.log.spare_reads.note_repeats(transfer, lanes);
  });
}

ReachedAreas RaceChecker::areas_of(const Transfer& transfer, std::span<const Span> spans) const {
  return has_phases_ ? ReachedAreas::of(transfer.warp.shared, spans)
                     : ReachedAreas{{}, /*has_all_spans=*/false};
}

void RaceChecker::catch_up(Phase& phase) {
  phase.catch_up([&](const Phase::Read& read, std::span<const Span> spans) {
    const Transfer transfer{{*read.warp, *read.op, read.record.lanes}, AsyncWork::None, spans};
    record(transfer, read.record, areas_of(transfer, spans));
  });
}

// Gives the screen its part of the spans. Returns whether any needs the history.
bool RaceChecker::screen_or_track(const Transfer& transfer, const Record& access,
                                  std::span<const Span> spans) {
  const Block* owner = transfer.warp.block;
  bool needs_history = false;
  for (const Span& span : spans) {
    if (span.space != ptx::Space::Shared) {
      needs_history = needs_history || (span.space == ptx::Space::Global && span.is_tracked);
      continue;
    }
    if (!owner->holds(span.bytes)) owner = owner->cluster->owner_of(span.bytes);
    const AreaRange areas = AreaRange::of(span.bytes - owner->shared, span.extent_bytes());
    const bool is_exact = screen_.exact().covers(areas);
    needs_history = needs_history || is_exact || screen_.exact().meets(areas);
    if (!is_exact) screen_.add(transfer, access, *owner, span);
  }
  return needs_history;
}

// A volatile load may race with strong writes only if it reads a flag.
[[gnu::always_inline]] inline Record RaceChecker::record_of_read(const Transfer& transfer) {
  Record access = record_of(ordering_, transfer, false);
  if (transfer.traits().manner == Manner::Volatile &&
      state_.log.loads.purpose_of(*transfer.warp.stacks, access.stack) == Purpose::Data) {
    access.strength = Strength::Weak;
    access.observes = false;
  }
  return access;
}

void RaceChecker::note_cached_lines(const Transfer& transfer, StackId load) {
  const std::vector<View>& views = ordering_.clocks_of(transfer.warp).views();
  const auto view = std::ranges::find_if(
      views, [&](const View& some) { return (some.lanes & transfer.lanes) != 0; });
  CachedLines& cached = state_.log.cached_lines[*transfer.warp.block];
  for (const Span& span : transfer.reads) {
    if (span.space == ptx::Space::Global) cached.add(span, load, view->knowledge.unacquired);
  }
}

[[gnu::always_inline]] inline void RaceChecker::read(const Transfer& transfer) {
  const Record access = record_of_read(transfer);
  if (!screen_or_track(transfer, access, transfer.reads)) return;
  const ReachedAreas areas = areas_of(transfer, transfer.reads);
  Phase& phase = phases_[*transfer.warp.block];
  if (transfer.work != AsyncWork::None) {
    phase.note_async(areas);
  } else if (phase.can_defer(areas)) {
    if (phase.is_full()) catch_up(phase);
    return phase.defer(transfer, access, areas);
  }
  record(transfer, access, areas);
  if (access.needs_acquire && transfer.reads.front().space == ptx::Space::Global) {
    note_cached_lines(transfer, access.stack);
  }
}

void RaceChecker::write(const Transfer& transfer) {
  write_ = record_of(ordering_, transfer, true);
  if (!screen_or_track(transfer, write_, transfer.writes)) return;
  const ReachedAreas areas = areas_of(transfer, transfer.writes);
  Phase& phase = phases_[*transfer.warp.block];
  if (phase.has_deferred(areas)) catch_up(phase);
  if (transfer.work == AsyncWork::None) {
    phase.note_writes(areas);
  } else {
    phase.note_async(areas);
  }
  record(transfer, write_, areas);
}

// An mbarrier is compared only with the write that initialized it, which the screen cannot do.
void RaceChecker::check_barriers(const Transfer& transfer) {
  for (const Span& span : transfer.barriers) {
    const Block* owner = transfer.warp.block->cluster->owner_of(span.bytes);
    if (owner != nullptr)
      screen_.require_history(AreaRange::of(span.bytes - owner->shared, span.extent_bytes()));
  }
  with_recorders(
      transfer, record_of(ordering_, transfer, false), 0,
      [&](Recorder& recorder, LaneMask /*lanes*/) { recorder.check(transfer.barriers); });
}

ValueNeed RaceChecker::before_transfer(const Transfer& transfer) {
  if (!transfer.barriers.empty()) check_barriers(transfer);
  if (SpareSlots& slots = state_.log.spare_slots; !slots.empty()) [[unlikely]] {
    slots.note_reads(transfer.traits().is_update ? transfer.writes : transfer.reads);
    if (!transfer.writes.empty())
      slots.note_writes(transfer.writes, ordering_.stamp(transfer, true).epoch());
  }
  if (!transfer.writes.empty()) state_.log.spare_reads.note_write(transfer);
  if (!is_on_stack(transfer.reads)) read(transfer);
  if (!is_on_stack(transfer.writes)) write(transfer);
  if (state_.unordered_writes.empty()) return ValueNeed::None;
  const bool follows_a_copy =
      std::ranges::any_of(state_.unordered_writes, [&](const UnorderedWrite& write) {
        return state_.history[write.earlier].stamp.role != Role::Writes;
      });
  return follows_a_copy ? ValueNeed::OnceCopiesLand : ValueNeed::AsTheyAre;
}

void RaceChecker::on_transfer() {
  for (UnorderedWrite& write : state_.unordered_writes) {
    std::copy_n(write.spot.bytes, write.spot.size_bytes, write.before.begin());
  }
}

void RaceChecker::on_written(const Transfer& transfer) {
  with_recorders(transfer, write_, 0, [&](Recorder& recorder, LaneMask lanes) {
    for (const UnorderedWrite& write : state_.unordered_writes) {
      if (has_lane(lanes, write.spot.span.lane)) recorder.settle(write);
    }
  });
  state_.unordered_writes.clear();
}

}  // namespace tilefuzz::cpu
