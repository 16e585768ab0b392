#include "cpu/check/race/warp_clocks.hpp"

#include <algorithm>

namespace tilefuzz::cpu {

void WarpClocks::start(std::uint32_t block, int index, std::uint16_t& slots) {
  block_ = block;
  index_ = static_cast<std::uint8_t>(index);
  block_slots_ = &slots;
  slots_.fill(kNoSlot);
  slots_[static_cast<std::size_t>(Role::Reads)] = slots++;
  slots_[static_cast<std::size_t>(Role::Writes)] = slots++;
  now_ = 1;
  arrival_tick_ = wgmma_groups_ = 0;
  has_unshared_reads_ = has_pending_loads_ = false;
  views_.resize(1);
  views_.front().lanes = kAllLanes;
  views_.front().knowledge.clear();
  observed_.clear();
  flagged_in_block_.clear();
  flagged_in_cluster_.clear();
  for (CopyQueue& queue : queues_) queue.groups.clear();
}

void WarpClocks::add_actor(Role role) {
  const auto index = static_cast<std::size_t>(role);
  slots_[index] = (*block_slots_)++;
  if (index < kCopyQueues) queues_[index].finished = {};
}

LaneMask WarpClocks::own_lanes(const Stamp& stamp) const {
  if (stamp.block != block_ || stamp.warp != index_) return 0;
  if (stamp.is_by_thread()) return kAllLanes;
  const auto index = static_cast<std::size_t>(stamp.role);
  if (index >= kCopyQueues) return 0;
  LaneMask lanes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    lanes |= queues_[index].finished[lane] >= stamp.tick ? lane_bit(lane) : 0;
  }
  return lanes;
}

void WarpClocks::note(VectorClock& clock, Role role, LaneMask lanes, std::uint32_t tick) const {
  const std::uint16_t slot = slot_of(role);
  if (slot != kNoSlot) clock.edit(block_, *block_slots_)[slot].join(Horizon::of(lanes, tick));
}

void WarpClocks::add_own(LaneMask lanes, VectorClock& clock) {
  const std::span<Horizon> horizons = clock.edit(block_, *block_slots_);
  horizons[slot_of(Role::Reads)].join(Horizon::of(lanes, now_));
  horizons[slot_of(Role::Writes)].join(Horizon::of(lanes, now_));
  for (std::size_t queue = 0; queue < kCopyQueues; ++queue) {
    if (slots_[queue] == kNoSlot) continue;
    const Row<std::uint32_t>& finished = queues_[queue].finished;
    std::uint32_t latest = 0;
    for_lanes(lanes, [&](int lane) { latest = std::max(latest, finished[lane]); });
    if (latest == 0) continue;
    LaneMask waited = 0;
    for_lanes(lanes, [&](int lane) { waited |= finished[lane] == 0 ? 0 : lane_bit(lane); });
    horizons[slots_[queue]].join(Horizon::of(waited, latest));
  }
  ++now_;
}

template <typename Change>
void WarpClocks::change_views(LaneMask lanes, const Change& change) {
  for (std::size_t i = views_.size(); i-- > 0;) {
    if ((views_[i].lanes & lanes) == 0) continue;
    if (const LaneMask others = views_[i].lanes & ~lanes; others != 0) {
      views_.push_back({others, views_[i].knowledge});
      views_[i].lanes &= lanes;
    }
    change(views_[i]);
  }
}

Knowledge& WarpClocks::unite(LaneMask lanes) {
  for (View& view : views_) {
    if (view.lanes == lanes) return view.knowledge;
  }
  View united{lanes};
  for (View& view : views_) {
    if ((view.lanes & lanes) != 0) united.knowledge.join(view.knowledge);
    view.lanes &= ~lanes;
  }
  std::erase_if(views_, [](const View& view) { return view.lanes == 0; });
  return views_.emplace_back(std::move(united)).knowledge;
}

VectorClock WarpClocks::past_of(LaneMask lanes) {
  VectorClock past;
  for (const View& view : views_) {
    if ((view.lanes & lanes) != 0) past.join(view.knowledge.heard_of());
  }
  add_own(lanes, past);
  return past;
}

LaneMask WarpClocks::heard_lanes(LaneMask lanes, const Stamp& stamp) const {
  const auto heard_in = [&](const Knowledge& known) {
    LaneMask heard = 0;
    for (const VectorClock* clock : {&known.happened, &known.unacquired, &known.unfenced}) {
      heard |= lanes_at(clock->horizons_of(stamp.block), stamp.slot, stamp.tick);
    }
    return heard;
  };
  LaneMask heard = heard_in(observed_);
  for (const View& view : views_) {
    if ((view.lanes & lanes) != 0) heard |= heard_in(view.knowledge);
  }
  return heard;
}

bool WarpClocks::has_heard_of_block(LaneMask lanes, std::uint32_t block) const {
  return std::ranges::any_of(views_, [&](const View& view) {
    const Knowledge& known = view.knowledge;
    return (view.lanes & lanes) != 0 && (known.happened.has(block) || known.unacquired.has(block));
  });
}

void WarpClocks::release(LaneMask lanes, Gathering& to) {
  for (const View& view : views_) {
    if ((view.lanes & lanes) != 0) to.heard.join(view.knowledge);
  }
  add_own(lanes, to.own);
}

void WarpClocks::release_fenced(LaneMask lanes, Strength distance, Gathering& to) {
  for (const View& view : views_) {
    if ((view.lanes & lanes) == 0) continue;
    Knowledge fenced = view.knowledge;
    fenced.happened = fenced.fenced_for(distance);
    to.heard.join(fenced);
  }
  note(to.own, Role::Reads, lanes, now_++);
}

void WarpClocks::release_beyond_scope(LaneMask lanes, Gathering& to) {
  for (const View& view : views_) {
    if ((view.lanes & lanes) == 0) continue;
    Knowledge fenced = view.knowledge;
    fenced.unacquired.join(fenced.happened);
    fenced.happened = fenced.fenced_in_cluster;
    to.heard.join(fenced);
  }
  add_own(lanes, to.heard.unacquired);
}

// A pipelined loop loads from one stage and then releases the stage before, so only the first
// arrival after a load counts as too early.
void WarpClocks::release_finished_loads(bool is_barrier, Gathering& to) {
  const std::uint32_t last_arrival = std::exchange(arrival_tick_, now_);
  if (has_pending_loads_)
    note(to.heard.past_shared_proxy, Role::Reads, kAllLanes, is_barrier ? now_ : last_arrival);
}

void WarpClocks::release_issued(LaneMask lanes, Role role, Gathering& to) {
  note(to.own, role, lanes, now_);
  release(lanes, to);
}

void WarpClocks::acquire(LaneMask lanes, const Knowledge& knowledge) {
  change_views(lanes, [&](View& view) { view.knowledge.join(knowledge); });
}

void WarpClocks::pass_barrier(const Knowledge& knowledge) {
  views_.resize(1);
  views_.front().lanes = kAllLanes;
  views_.front().knowledge = knowledge;
  has_unshared_reads_ = false;
}

void WarpClocks::observe_flag(Strength distance, const VectorClock& released) {
  if (distance == Strength::Block) flagged_in_block_.join(released);
  if (distance == Strength::Cluster) flagged_in_cluster_.join(released);
}

void WarpClocks::acquire_flags(LaneMask lanes, Strength scope) {
  const auto take = [&](VectorClock& flagged) {
    if (flagged.empty()) return;
    change_views(lanes, [&](View& view) { view.knowledge.happened.join(flagged); });
    if (lanes == kAllLanes) flagged.clear();
  };
  take(flagged_in_block_);
  if (scope != Strength::Block) take(flagged_in_cluster_);
}

void WarpClocks::fence(LaneMask lanes, Fence fence) {
  // It lets relaxed waits and arrivals say that work on tensor memory is done.
  if (fence == Fence::TensorCore) {
    return change_views(lanes, [&](View& view) {
      Knowledge& known = view.knowledge;
      known.unfenced.join(known.heard_of());
      known.unfenced.join(observed_.heard_of());
      known.unfenced.join(observed_.unfenced);
    });
  }
  const bool is_proxy = fence == Fence::SharedProxy || fence == Fence::GlobalProxy;
  if (fence == Fence::InBlock) acquire_flags(lanes, Strength::Block);
  if (fence == Fence::InCluster) acquire_flags(lanes, Strength::Cluster);
  change_views(lanes, [&](View& view) {
    Knowledge& knowledge = view.knowledge;
    if (!is_proxy) knowledge.join(observed_);
    if (fence == Fence::InDevice || fence == Fence::Acquire)
      knowledge.happened.join(std::exchange(knowledge.unacquired, {}));
    if (fence == Fence::Acquire) return;
    VectorClock& fenced = fence == Fence::SharedProxy   ? knowledge.past_shared_proxy
                          : fence == Fence::GlobalProxy ? knowledge.past_global_proxy
                                                        : knowledge.fenced_in_block;
    fenced.join(knowledge.happened);
    fenced.join(knowledge.unacquired);
    add_own(view.lanes, fenced);
    if (is_proxy || fence == Fence::InBlock) return;
    knowledge.fenced_in_cluster = fenced;
    if (fence == Fence::InDevice) knowledge.fenced_in_device = fenced;
  });
}

void WarpClocks::converge(LaneMask lanes) {
  Knowledge& knowledge = unite(lanes);
  if (!has_unshared_reads_) return;
  note(knowledge.happened, Role::Reads, lanes, now_++);
  has_unshared_reads_ = lanes != kAllLanes;
}

void WarpClocks::synchronize(LaneMask lanes) {
  acquire_flags(lanes, Strength::Block);
  add_own(lanes, unite(lanes).happened);
}

void WarpClocks::commit(LaneMask lanes, Role role) {
  // Bounds the memory that a kernel takes if it never waits.
  constexpr std::size_t kMostGroups = 256;
  if (role == Role::Wgmmas) {
    wgmma_ticks_[wgmma_groups_++ % kRecentGroups] = now_++;
    return;
  }
  std::vector<Group>& groups = queues_[static_cast<std::size_t>(role)].groups;
  if (groups.size() == kMostGroups) {
    groups[1].lanes |= groups[0].lanes;
    groups.erase(groups.begin());
  }
  groups.push_back({lanes, now_++});
}

void WarpClocks::wait(LaneMask lanes, Role role, std::uint32_t newest) {
  auto& [groups, finished] = queues_[static_cast<std::size_t>(role)];
  Row<std::uint32_t> newer{};
  for (std::size_t i = groups.size(); i-- > 0;) {
    const LaneMask waiting = groups[i].lanes & lanes;
    const std::uint32_t tick = groups[i].tick;
    LaneMask done = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const bool waits = (waiting & kLaneBits[lane]) != 0;
      const bool is_done = waits && newer[lane] >= newest;
      newer[lane] += waits ? 1 : 0;
      finished[lane] = std::max(finished[lane], is_done ? tick : 0);
      done |= is_done ? kLaneBits[lane] : 0;
    }
    groups[i].lanes &= ~done;
  }
  std::erase_if(groups, [](const Group& group) { return group.lanes == 0; });
}

void WarpClocks::finish_wgmmas(const WarpClocks& issuer, std::uint32_t groups) {
  groups = std::min(groups, issuer.wgmma_groups_);
  if (groups == 0) return;
  const std::uint32_t tick = issuer.wgmma_ticks_[(groups - 1) % kRecentGroups];
  VectorClock& happened = unite(kAllLanes).happened;
  issuer.note(happened, Role::Wgmmas, kAllLanes, tick);
  issuer.note(happened, Role::Reads, kAllLanes, tick);
}

}  // namespace tilefuzz::cpu
