#include "cpu/check/race/ordering.hpp"

#include <algorithm>

#include "cpu/check/exemptions/idioms.hpp"

namespace tilefuzz::cpu {
namespace {

// When all that live take part, so does what the exited lanes did.
LaneMask with_exited(const Step& step) {
  return step.lanes == step.warp.live ? kAllLanes : step.lanes;
}

std::uint32_t cluster_number(const WarpState& warp) {
  return warp.block->cluster->blocks[0]->number;
}

Fence fence_of_scope(Strength scope) {
  if (scope == Strength::Block) return Fence::InBlock;
  return scope == Strength::Cluster ? Fence::InCluster : Fence::InDevice;
}

// Calls `visit` for each actor whose groups an instruction commits or waits for.
template <typename Visit>
void for_each_role(const Traits& traits, const Visit& visit) {
  if (traits.work != AsyncWork::BulkStore) {
    return visit(traits.work == AsyncWork::Wgmma ? Role::Wgmmas : Role::SmallCopies);
  }
  visit(Role::BulkSources);
  if (traits.step != ptx::AsyncStep::WaitForReads) visit(Role::BulkTargets);
}

// A flag may be read in part, or along with its neighbours. No strong access leaves such a unit.
constexpr std::uintptr_t kFlagUnitBytes = 16;

std::uintptr_t flag_unit_of(const Span& piece) {
  return reinterpret_cast<std::uintptr_t>(piece.bytes) / kFlagUnitBytes;
}

std::uint32_t bytes_in_flag_unit(const Span& piece) {
  return ((1U << std::min<std::uintptr_t>(piece.size_bytes, kFlagUnitBytes)) - 1)
         << reinterpret_cast<std::uintptr_t>(piece.bytes) % kFlagUnitBytes;
}

}  // namespace

Stamp Ordering::async_stamp(const Transfer& transfer, bool writes) {
  WarpClocks& clocks = clocks_of(transfer.warp);
  switch (transfer.work) {
    case AsyncWork::SmallCopy:
      return clocks.stamp(Role::SmallCopies);
    case AsyncWork::BulkStore:
      return clocks.stamp(writes ? Role::BulkTargets : Role::BulkSources);
    case AsyncWork::Wgmma:
      return clocks.stamp(Role::Wgmmas);
    case AsyncWork::TensorCore:
      return clocks.stamp(Role::TensorCore);
    default:
      break;
  }
  const Block& owner = *transfer.warp.block->cluster->owner_of(transfer.signalled);
  MbarrierClocks& mbarrier = mbarrier_at(owner, transfer.signalled);
  return {owner.number, mbarrier.issued + 1, mbarrier.slot,
          static_cast<std::uint8_t>(transfer.warp.index), Role::Signalled};
}

VectorClock Ordering::last_knowledge(const Block& block) const {
  Knowledge knowledge;
  blocks_[block].exited.add_to(knowledge);
  return knowledge.heard_of();
}

Ordering::MbarrierClocks& Ordering::mbarrier_at(const Block& owner, const std::byte* place) {
  BlockClocks& block = blocks_[owner];
  const auto [entry, is_new] = block.mbarriers.try_emplace(place);
  if (is_new) entry->second.slot = block.slots++;
  return entry->second;
}

void Ordering::on_launch_begin() {
  if (!flags_.empty()) flags_ = {};
  flag_spaces_ = 0;
}

void Ordering::on_block_begin(const Block& block) {
  BlockClocks& clocks = blocks_.seat(block);
  clocks.slots = 0;
  for (const int barrier : EachLane(std::exchange(clocks.used_barriers, 0)))
    clocks.barriers[barrier] = {};
  clocks.exited = clocks.cluster_arriving = {};
  clocks.mbarriers.clear();
  clocks.cluster_completed = {};
  if (clocks.warps.size() < block.warp_count) clocks.warps.resize(block.warp_count);
  for (std::uint32_t i = 0; i < block.warp_count; ++i) {
    clocks.warps[i].start(block.number, static_cast<int>(i), clocks.slots);
  }
}

void Ordering::on_warp_end(const WarpState& warp) {
  Gathering& exited = blocks_[*warp.block].exited;
  clocks_of(warp).release_finished_loads(/*is_barrier=*/true, exited);
  clocks_of(warp).release(kAllLanes, exited);
}

bool Ordering::may_synchronize(const Step& step, ptx::Space space, bool writes) const {
  const Traits& traits = step.traits();
  if (traits.releases || (traits.observes && (flag_spaces_ & ptx::space_bit(space)) != 0))
    return true;
  const auto has_fenced = [](const View& view) { return !view.knowledge.fenced_in_block.empty(); };
  return traits.can_be_flag && writes &&
         (announces_finished_reads(step) ||
          std::ranges::any_of(clocks_of(step.warp).views(), has_fenced));
}

void Ordering::on_transfer(const Transfer& transfer) {
  if (transfer.signalled != nullptr) {
    const Block& owner = *transfer.warp.block->cluster->owner_of(transfer.signalled);
    MbarrierClocks& mbarrier = mbarrier_at(owner, transfer.signalled);
    mbarrier.issued += std::popcount(transfer.lanes);
    clocks_of(transfer.warp).release(transfer.lanes, mbarrier.arriving);
    return;
  }
  const Traits& traits = transfer.traits();
  if (traits.releases) on_fence(transfer, fence_of_scope(traits.strength));
  if (traits.can_be_flag && !transfer.writes.empty()) release_to_flags(transfer);
  if (traits.observes && !flags_.empty()) acquire_from_flags(transfer);
}

Ordering::Flag& Ordering::flag_at(const Span& piece) {
  const std::uint32_t bytes = bytes_in_flag_unit(piece);
  for (auto [entry, end] = flags_.equal_range(flag_unit_of(piece)); entry != end; ++entry) {
    if (entry->second.bytes == bytes) return entry->second;
  }
  return flags_.emplace(flag_unit_of(piece), Flag{.bytes = bytes})->second;
}

// A strong write passes on whatever its thread knows to have been fenced, by anyone.
void Ordering::release_to_flags(const Transfer& transfer) {
  const bool announces_reads = announces_finished_reads(transfer);
  for (const View& view : clocks_of(transfer.warp).views()) {
    if ((view.lanes & transfer.lanes) == 0 ||
        (view.knowledge.fenced_in_block.empty() && !announces_reads))
      continue;
    Knowledge fenced = view.knowledge;
    if (announces_reads) fenced.unfenced.join(fenced.heard_of());
    fenced.happened = fenced.unacquired = {};
    fenced.finish_joins();
    const std::byte* last = nullptr;
    for_each_piece(transfer.writes, [&](const Span& piece) {
      if (!has_lane(view.lanes, piece.lane) || piece.space == ptx::Space::Local ||
          std::exchange(last, piece.bytes) == piece.bytes) {
        return;
      }
      flag_spaces_ |= ptx::space_bit(piece.space);
      Flag& flag = flag_at(piece);
      const std::uint32_t cluster = cluster_number(transfer.warp);
      const std::uint32_t block = transfer.warp.block->number;
      Knowledge& held = flag.knowledge;
      if (std::exchange(flag.cluster, cluster) != cluster)
        held.fenced_in_cluster = held.fenced_in_device;
      if (std::exchange(flag.block, block) != block) held.fenced_in_block = held.fenced_in_cluster;
      held.join(fenced);
      held.finish_joins();
    });
  }
}

// A strong read that does not acquire leaves that to a later fence.
void Ordering::acquire_from_flags(const Transfer& transfer) {
  const std::span<const Span> spans =
      transfer.traits().is_update ? transfer.writes : transfer.reads;
  const auto may_hold_flags = [&](const Span& span) {
    return (flag_spaces_ & ptx::space_bit(span.space)) != 0;
  };
  if (std::ranges::none_of(spans, may_hold_flags)) return;
  WarpClocks& clocks = clocks_of(transfer.warp);
  const bool acquires = transfer.traits().acquires;
  Knowledge released;
  const std::byte* last = nullptr;
  for_each_piece(spans, [&](const Span& piece) {
    if (std::exchange(last, piece.bytes) == piece.bytes) return;
    for (auto [entry, end] = flags_.equal_range(flag_unit_of(piece)); entry != end; ++entry) {
      const Flag& flag = entry->second;
      if ((flag.bytes & bytes_in_flag_unit(piece)) == 0) continue;
      const Strength distance = flag.block == transfer.warp.block->number       ? Strength::Block
                                : flag.cluster == cluster_number(transfer.warp) ? Strength::Cluster
                                                                                : Strength::Device;
      Knowledge knowledge = flag.knowledge;
      knowledge.fenced_in_block = flag.knowledge.fenced_for(distance);
      if (distance == Strength::Device) knowledge.fenced_in_cluster = knowledge.fenced_in_device;
      if (!acquires) clocks.observe_flag(distance, knowledge.fenced_in_block);
      released.join(knowledge);
    }
  });
  if (released.fenced_in_block.empty() && released.unfenced.empty()) return;
  (acquires ? released.happened : released.unacquired) = released.fenced_in_block;
  clocks.acquire(with_exited(transfer), released);
}

void Ordering::on_meeting(const Step& step) {
  const Meeting meeting = step.op.site->traits.meeting;
  if (meeting == Meeting::WarpSync) {
    clocks_of(step.warp).synchronize(with_exited(step));
  } else if (meeting == Meeting::Exchange || meeting == Meeting::Matrix) {
    clocks_of(step.warp).converge(with_exited(step));
  }
}

void Ordering::on_barrier_arrival(const Step& step, const BarrierArrival& arrival) {
  BlockClocks& block = blocks_[*step.warp.block];
  const std::uint32_t id = arrival.barrier % kBarriersPerBlock;
  block.used_barriers |= 1U << id;
  WarpClocks& clocks = clocks_of(step.warp);
  clocks.acquire_observed(kAllLanes);
  clocks.acquire_flags(kAllLanes, Strength::Block);
  clocks.release_finished_loads(/*is_barrier=*/true, block.barriers[id]);
  clocks.release(kAllLanes, block.barriers[id]);
}

void Ordering::on_barrier_release(const Block& block, std::uint32_t barrier) {
  BlockClocks& clocks = blocks_[block];
  Knowledge knowledge;
  std::exchange(clocks.barriers[barrier], {}).add_to(knowledge);
  // A barrier that has its count did not wait for anyone to exit.
  const Barrier& state = block.barriers[barrier];
  if (!state.has_its_count()) clocks.exited.add_to(knowledge);
  for (const int warp : EachLane(state.waiting)) clocks.warps[warp].pass_barrier(knowledge);
}

// fence.mbarrier_init and a relaxed arrival publish new mbarriers, and nothing else. The fence is
// not demanded.
void Ordering::on_cluster_arrival(const Step& step, bool is_relaxed) {
  Gathering& arriving = leader_of(*step.warp.block->cluster).cluster_arriving;
  WarpClocks& clocks = clocks_of(step.warp);
  const LaneMask lanes = with_exited(step);
  clocks.release_finished_loads(/*is_barrier=*/true, arriving);
  if (is_relaxed) {
    clocks.release_mbarrier_inits(lanes, arriving);
    clocks.release_fenced(lanes, Strength::Cluster, arriving);
  } else {
    clocks.acquire_observed(lanes);
    clocks.acquire_flags(lanes, Strength::Cluster);
    clocks.release(lanes, arriving);
  }
}

void Ordering::on_cluster_release(const Cluster& cluster) {
  BlockClocks& leader = leader_of(cluster);
  std::exchange(leader.cluster_arriving, {}).add_to(leader.cluster_completed);
  for (const Block* block : cluster.blocks) blocks_[*block].exited.add_to(leader.cluster_completed);
}

void Ordering::on_cluster_wait_end(const Step& step) {
  clocks_of(step.warp).acquire(with_exited(step),
                               leader_of(*step.warp.block->cluster).cluster_completed);
}

void Ordering::on_mbarrier(const MbarrierEvent& event) {
  using Action = MbarrierEvent::Action;
  if (event.action == Action::Fail) return;
  MbarrierClocks& mbarrier = mbarrier_at(event.owner, event.place);
  if (event.action == Action::Land) {
    ++mbarrier.landed;
    return;
  }
  const Step& step = *event.step;
  WarpClocks& clocks = clocks_of(step.warp);
  switch (event.action) {
    case Action::Init:
      mbarrier = {.slot = mbarrier.slot, .issued = mbarrier.issued, .landed = mbarrier.landed};
      break;
    case Action::ArriveAfterCopies:
      clocks.release_issued(
          with_exited(step),
          step.traits().work == AsyncWork::TensorCore ? Role::TensorCore : Role::SmallCopies,
          mbarrier.arriving);
      break;
    case Action::Pass:
      mbarrier.is_unseen = false;
      if (step.traits().is_relaxed) return clocks.observe(mbarrier.completed);
      return clocks.acquire(with_exited(step), mbarrier.completed);
    default:
      return arrive(event, mbarrier.arriving);
  }
}

void Ordering::arrive(const MbarrierEvent& event, Gathering& arriving) {
  const Step& step = *event.step;
  WarpClocks& clocks = clocks_of(step.warp);
  const LaneMask lanes = with_exited(step);
  const bool is_remote = &event.owner != step.warp.block;
  clocks.release_finished_loads(/*is_barrier=*/false, arriving);
  if (event.action == MbarrierEvent::Action::Transact && stands_in_for_async_write(step)) {
    for (const View& view : clocks.views())
      arriving.heard.happened.join(view.knowledge.past_shared_proxy);
  }
  if (step.traits().is_relaxed || event.action == MbarrierEvent::Action::Transact) {
    clocks.release_fenced(lanes, is_remote ? Strength::Cluster : Strength::Block, arriving);
  } else if (is_remote && step.traits().is_block_scoped) {
    clocks.release_beyond_scope(lanes, arriving);
  } else {
    clocks.release(lanes, arriving);
  }
}

// A wait that comes late sees several phases, but in another schedule it would have seen only the
// first. So the later ones are held back until some wait has passed.
void Ordering::on_phase_end(const Block& owner, const std::byte* mbarrier) {
  MbarrierClocks& clocks = mbarrier_at(owner, mbarrier);
  if (std::exchange(clocks.is_unseen, true)) return;
  if (const std::uint32_t landed = std::min(clocks.landed, clocks.issued); landed != 0) {
    clocks.arriving.own.edit(owner.number, blocks_[owner].slots)[clocks.slot].join(
        Horizon::of(kAllLanes, landed));
  }
  std::exchange(clocks.arriving, {}).add_to(clocks.completed);
}

void Ordering::on_fence(const Step& step, Fence fence) {
  clocks_of(step.warp).fence(with_exited(step), fence);
}

void Ordering::on_commit(const Step& step) {
  for_each_role(step.traits(), [&](Role role) { clocks_of(step.warp).commit(step.lanes, role); });
}

void Ordering::on_wait(const Step& step, std::uint32_t newest) {
  WarpClocks& clocks = clocks_of(step.warp);
  if (step.traits().work != AsyncWork::Wgmma) {
    return for_each_role(step.traits(), [&](Role role) { clocks.wait(step.lanes, role, newest); });
  }
  // The four warps have one wgmma between them, so any of them learns that all of it is done.
  const Block& block = *step.warp.block;
  for (const int other : EachLane(block.warpgroup_of(step.warp))) {
    clocks.finish_wgmmas(blocks_[block].warps[other], step.warp.wgmma_groups_but(newest));
  }
}

}  // namespace tilefuzz::cpu
