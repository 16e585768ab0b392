// The whole state of a warp. Lanes that are at the same instruction of the same call form a path,
// and the path that is earliest in the program runs first, so lanes that part meet again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/exec/activation.hpp"
#include "cpu/exec/async_groups.hpp"
#include "cpu/exec/origins.hpp"
#include "cpu/exec/progress.hpp"
#include "cpu/exec/warp.hpp"

namespace tilefuzz::cpu {

struct Block;
struct Launch;

enum class Wait : std::uint8_t {
  None,
  NextTurn,        // it yielded, so that others can change what it is waiting for
  OtherLanes,      // at the collective `next`
  ClusterBarrier,  // just after the wait
  Warpgroup,       // at the wgmma.wait_group `next`
};

struct Path {
  Activation* activation = nullptr;
  const Op* next = nullptr;
  LaneMask lanes = 0;
  Wait wait = Wait::None;
};

// What bar.red counted.
struct BarrierTally {
  std::uint32_t threads = 0;
  std::uint32_t true_threads = 0;
};

class WarpState : public Warp {
 public:
  void start(Launch& owner, Block& home, int warp_index, LaneMask lanes);

  // Runs until every path waits or the turn is used up. False if no lane could run at all.
  bool take_turn();

  // For the handlers of ops that transfer control. `lanes` are of the running path.
  void jump(LaneMask lanes, const Op& from, const Op* target);
  void suspend(LaneMask lanes, const Op* next, Wait wait);
  void return_from_call(LaneMask lanes);
  void exit(LaneMask lanes);
  // Moves the lanes to the start of `routine`, with their arguments.
  void call(LaneMask lanes, const Op& op, const Routine& routine);

  // Lets the paths that wait for this run again.
  void wake(Wait wait);
  // Points the register banks at a call.
  void bind(Activation& target);
  // Makes the running path one of `parked`.
  void park();

  // Of these lanes, those whose guard is true.
  LaneMask executing(const Op& op, LaneMask lanes) const {
    return op.is_guarded ? lanes & predicate(op.guard) : lanes;
  }
  // `op` is of the call that is bound.
  Origin origin_of(const Op& op) const { return origins_->of(*activation, op); }
  // How many groups of wgmma are older than the `newest` that the warp has committed.
  std::uint32_t wgmma_groups_but(std::uint32_t newest) const {
    return wgmma_groups - std::min(wgmma_groups, newest);
  }

  Launch* launch = nullptr;
  Block* block = nullptr;
  Activation* activation = nullptr;  // the one that is bound
  Path path;                         // `next` is already past the op that transfers control
  std::vector<Path> parked;

  // A barrier holds the whole warp.
  struct HeldAt {
    std::uint32_t barrier;
    Activation* activation;
    const Op* op;
  };
  std::optional<HeldAt> held_at;
  BarrierTally tally;
  LaneMask at_cluster_barrier = 0;  // have arrived in this round

  LaneMask meeting_mask = 0;  // the member mask of the collective that is running

  std::uint32_t wgmma_groups = 0;  // committed so far
  AsyncGroups<SmallCopy> small_copies;
  AsyncGroups<BulkStore> bulk_stores;
  PollHistory polls;
  ptx::Space last_space = ptx::Space::Global;  // where the last checked access led

 private:
  bool select_path();
  bool select_among_parked();
  void run_path();
  void tell_watchers(const Op& op, LaneMask lanes);
  void move(LaneMask lanes, Activation& to, const Op* next, Wait wait);
  void leave(Activation& from, LaneMask lanes);
  Wait count_lap();

  Origins* origins_ = nullptr;
  std::uint32_t laps_ = 0;  // back edges and calls
  bool turn_is_over_ = false;
};

// Every Warp that a handler is given is one of these.
inline WarpState& state_of(Warp& warp) { return static_cast<WarpState&>(warp); }

}  // namespace tilefuzz::cpu
