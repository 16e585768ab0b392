// The whole state of a warp. Lanes that are at the same instruction of the same call form a path,
// and the path that is earliest in the program runs first, so lanes that part meet again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/state/activation.hpp"
#include "cpu/state/async_groups.hpp"
#include "cpu/state/call_stacks.hpp"
#include "cpu/state/launch.hpp"
#include "cpu/state/progress.hpp"
#include "cpu/state/warp.hpp"

namespace tilefuzz::cpu {

struct Block;
class FaultLog;
struct Processor;

enum class Wait : std::uint8_t {
  None,
  NextTurn,        // it yielded, so that others can change what it is waiting for
  OtherLanes,      // at the collective `next`
  ClusterBarrier,  // just after the wait
  Warpgroup,       // at the wgmma.wait_group `next`
  Registers,       // at the setmaxnreg `next`
  TensorMemory,    // at the tcgen05.alloc or dealloc `next`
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
  void start(Processor& owner, Block& home, int warp_index, LaneMask lanes);
  // A const warp does not give this, so that a checker cannot reach it.
  Processor& processor() { return *processor_; }

  // Makes the earliest path that does not wait the running one. False if there is none.
  bool select_path() {
    const bool can_run =
        parked.empty() ? path.lanes != 0 && path.wait == Wait::None : select_among_parked();
    if (can_run) bind(*path.activation);
    return can_run;
  }

  // For the handlers of ops that transfer control. `lanes` are of the running path.
  void jump(LaneMask lanes, const Op& from, const Op* target);
  void suspend(LaneMask lanes, const Op* next, Wait wait);
  // For the handler of a collective, which runs again once its lanes are woken.
  void retry_later(LaneMask lanes, const Op& op, Wait wait);
  // Moves the lanes to the start of a call that the running one has made.
  void enter(LaneMask lanes, Activation& callee);
  void return_to_caller(LaneMask lanes);
  void exit(LaneMask lanes);

  // Lets the paths that wait for this run again.
  void wake(Wait wait);
  // Points the register banks at a call.
  void bind(Activation& target) {
    activation = &target;
    banks[static_cast<std::size_t>(Slot::Bank::Registers)] = target.registers;
    // Nothing writes to this bank: a literal is never a destination.
    banks[static_cast<std::size_t>(Slot::Bank::Constants)] =
        const_cast<std::byte*>(target.routine->constants.data());
  }
  // Makes the running path one of `parked`.
  void park();

  // Of these lanes, those whose guard is true.
  LaneMask executing(const Op& op, LaneMask lanes) const {
    return op.is_guarded ? lanes & predicate(op.guard) : lanes;
  }
  // `op` is of the call that is bound.
  StackId stack_of(const Op& op) const { return stacks->of(*activation, op); }
  // How many groups of wgmma are older than the `newest` that the warp has committed.
  std::uint32_t wgmma_groups_but(std::uint32_t newest) const {
    return wgmma_groups - std::min(wgmma_groups, newest);
  }

  const Launch* launch = nullptr;
  FaultLog* faults = nullptr;
  CallStacks* stacks = nullptr;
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

  std::uint32_t registers = 0;     // of each thread, as setmaxnreg counts them
  std::uint32_t wgmma_groups = 0;  // committed so far
  AsyncGroups<SmallCopy> small_copies;
  AsyncGroups<BulkStore> bulk_stores;
  PollHistory polls;
  ptx::Space last_space = ptx::Space::Global;  // where the last checked access led
  bool turn_is_over = false;

 private:
  bool select_among_parked();
  void move(LaneMask lanes, Activation& to, const Op* next, Wait wait);
  void leave(Activation& from, LaneMask lanes);
  Wait count_lap();

  Processor* processor_ = nullptr;
  std::uint32_t laps_ = 0;  // back edges and calls
};

// Every Warp that a handler is given is one of these.
inline WarpState& state_of(Warp& warp) { return static_cast<WarpState&>(warp); }

}  // namespace tilefuzz::cpu
