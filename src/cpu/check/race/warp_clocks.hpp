// What the lanes of one warp know to have happened, and how they tell others of it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/check/race/vector_clock.hpp"
#include "cpu/events/listener.hpp"

namespace tilefuzz::cpu {

// A warp is several actors, since its reads, its writes and each queue of its asynchronous work are
// done at different times. The copies that signal one mbarrier are an actor too. The roles of the
// copies that join groups come first.
enum class Role : std::uint8_t {
  SmallCopies,
  BulkSources,
  BulkTargets,
  Wgmmas,
  TensorCore,
  Reads,
  Writes,
  Signalled
};

// An actor at one of its ticks.
struct Stamp {
  std::uint32_t block = 0;  // Block::number
  std::uint32_t tick = 0;
  std::uint16_t slot = 0;
  std::uint8_t warp = 0;  // that issued the work
  Role role = Role::Reads;

  bool is_by_thread() const { return role == Role::Reads || role == Role::Writes; }
  // Equal for the accesses of one actor between two of its synchronizations.
  std::uint64_t epoch() const {
    return (std::uint64_t{block} << 48 ^ std::uint64_t{slot} << 32) | tick;
  }
  bool operator==(const Stamp&) const = default;
};

struct Knowledge {
  VectorClock happened;
  // The parts of it that some thread has since put a fence after.
  VectorClock past_shared_proxy;
  VectorClock past_global_proxy;
  VectorClock fenced_in_block;
  VectorClock fenced_in_cluster;
  VectorClock fenced_in_device;
  // Released by others and heard of, but with no acquire. A GPU orders it before everything except
  // a plain load, which may hit a stale line or be moved up.
  VectorClock unacquired;
  // Heard through signals with no fence. That says that these reads are done and these mbarriers
  // initialized, but nothing of other writes.
  VectorClock unfenced;

  void join(const Knowledge& other) {
    happened.join(other.happened);
    past_shared_proxy.join(other.past_shared_proxy);
    past_global_proxy.join(other.past_global_proxy);
    fenced_in_block.join(other.fenced_in_block);
    fenced_in_cluster.join(other.fenced_in_cluster);
    fenced_in_device.join(other.fenced_in_device);
    unacquired.join(other.unacquired);
    unfenced.join(other.unfenced);
  }

  void finish_joins() {
    for (VectorClock* clock : all()) clock->finish_joins();
  }
  void clear() {
    for (VectorClock* clock : all()) clock->clear();
  }
  std::array<VectorClock*, 8> all() {
    return {&happened,          &past_shared_proxy, &past_global_proxy, &fenced_in_block,
            &fenced_in_cluster, &fenced_in_device,  &unacquired,        &unfenced};
  }
  // What a thread at this distance may take from it.
  const VectorClock& fenced_for(Strength distance) const {
    if (distance == Strength::Block) return fenced_in_block;
    return distance == Strength::Cluster ? fenced_in_cluster : fenced_in_device;
  }
  // All that is ordered before a write.
  VectorClock heard_of() const {
    VectorClock all = happened;
    all.join(unacquired);
    return all;
  }
};

// What threads release to a barrier: what they had acquired (`heard`), and their own accesses
// (`own`). The first is mostly the same for all of them, and then costs nothing to join.
struct Gathering {
  Knowledge heard;
  VectorClock own;

  void add_to(Knowledge& knowledge) const {
    knowledge.join(heard);
    knowledge.happened.join(own);
  }
};

// Lanes that know the same. Each also knows its own accesses, and the copies that it has waited
// for.
struct View {
  LaneMask lanes = 0;
  Knowledge knowledge;
};

class WarpClocks {
 public:
  // `slots` counts the actors of the block.
  void start(std::uint32_t block, int index, std::uint16_t& slots);

  const std::vector<View>& views() const { return views_; }
  Stamp stamp(Role role) {
    if (slot_of(role) == kNoSlot) add_actor(role);
    has_unshared_reads_ |= role == Role::Reads;
    return {block_, now_, slot_of(role), index_, role};
  }
  // The lanes that know of their own part in this work.
  LaneMask own_lanes(const Stamp& stamp) const;
  // All that is ordered before a write by these lanes.
  VectorClock past_of(LaneMask lanes);
  // The lanes of that actor whose work these lanes have heard to be done, with a fence or without.
  LaneMask heard_lanes(LaneMask lanes, const Stamp& stamp) const;
  bool has_heard_of_block(LaneMask lanes, std::uint32_t block) const;
  void note_pending_load() { has_pending_loads_ = true; }

  void release(LaneMask lanes, Gathering& to);
  // A relaxed arrival passes on only what was fenced, and that the lanes' reads are done.
  void release_fenced(LaneMask lanes, Strength distance, Gathering& to);
  // An arrival in another block, whose scope is only its own: what was not fenced is unacquired.
  void release_beyond_scope(LaneMask lanes, Gathering& to);
  void release_mbarrier_inits(LaneMask lanes, Gathering& to) { add_own(lanes, to.heard.unfenced); }
  // Tells which loads can no longer be overtaken by a bulk copy: at a barrier all of them, and at
  // an mbarrier those from before the warp's last arrival.
  void release_finished_loads(bool is_barrier, Gathering& to);
  // Also all the asynchronous work in this role that the lanes have issued, waited for or not.
  void release_issued(LaneMask lanes, Role role, Gathering& to);
  void acquire(LaneMask lanes, const Knowledge& knowledge);
  // A relaxed wait acquires only at the warp's next fence, or barrier of the block or cluster.
  void observe(const Knowledge& knowledge) { observed_.join(knowledge); }
  void acquire_observed(LaneMask lanes) {
    if (!observed_.happened.empty()) acquire(lanes, observed_);
  }
  // The same for a flag that was read with no acquire, and set at this distance. A fence of that
  // scope will do.
  void observe_flag(Strength distance, const VectorClock& released);
  void acquire_flags(LaneMask lanes, Strength scope);
  // After a barrier to which the whole warp has released.
  void pass_barrier(const Knowledge& knowledge);
  void fence(LaneMask lanes, Fence fence);
  // Lanes that run one instruction together have finished their reads, and share what they know.
  void converge(LaneMask lanes);
  void synchronize(LaneMask lanes);

  void commit(LaneMask lanes, Role role);
  void wait(LaneMask lanes, Role role, std::uint32_t newest);
  // Learns that a warp's first `groups` of wgmma are done, and with them the reads that fed them.
  void finish_wgmmas(const WarpClocks& issuer, std::uint32_t groups);

 private:
  static constexpr std::size_t kCopyQueues = 3;
  static constexpr std::size_t kRecentGroups = 16;

  struct Group {
    LaneMask lanes;
    std::uint32_t tick;
  };
  struct CopyQueue {
    std::vector<Group> groups;
    Row<std::uint32_t> finished;  // the tick up to which each lane has waited
  };

  std::uint16_t slot_of(Role role) const { return slots_[static_cast<std::size_t>(role)]; }
  void add_actor(Role role);
  void add_own(LaneMask lanes, VectorClock& clock);
  void note(VectorClock& clock, Role role, LaneMask lanes, std::uint32_t tick) const;
  // Makes the lanes one view that knows what any of them did.
  Knowledge& unite(LaneMask lanes);
  template <typename Change>
  void change_views(LaneMask lanes, const Change& change);

  static constexpr std::uint16_t kNoSlot = 0xffff;

  std::uint32_t block_ = 0;
  std::uint8_t index_ = 0;
  std::uint16_t* block_slots_ = nullptr;
  std::array<std::uint16_t, static_cast<std::size_t>(Role::Signalled)> slots_{};
  std::uint32_t now_ = 1;
  std::uint32_t arrival_tick_ = 0;
  bool has_pending_loads_ = false;
  bool has_unshared_reads_ = false;
  std::vector<View> views_;
  Knowledge observed_;
  VectorClock flagged_in_block_;
  VectorClock flagged_in_cluster_;
  std::array<CopyQueue, kCopyQueues> queues_;
  std::uint32_t wgmma_groups_ = 0;
  std::array<std::uint32_t, kRecentGroups> wgmma_ticks_{};
};

}  // namespace tilefuzz::cpu
