#include "cpu/exec/warp_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cpu/exec/address_space.hpp"
#include "cpu/exec/block.hpp"
#include "cpu/exec/gather.hpp"
#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kLapsPerTurn = 256;
// Lanes that wait after a loop are let ahead this seldom, since that may part them for good.
constexpr std::uint32_t kLapsPerYield = 256 * kLapsPerTurn;
constexpr std::uint32_t kDeepestCall = 4096;

// Lanes inside a call come after the lanes at that call, and before those that have returned.
bool is_earlier(const Path& left, const Path& right) {
  const Activation* left_level = left.activation;
  const Activation* right_level = right.activation;
  const Op* left_op = left.next;
  const Op* right_op = right.next;
  while (left_level != right_level) {
    if (left_level->depth >= right_level->depth) {
      left_op = left_level->call;
      left_level = left_level->caller;
    } else {
      right_op = right_level->call;
      right_level = right_level->caller;
    }
  }
  if (left_op != right_op) return left_op < right_op;
  return left.activation->depth < right.activation->depth;
}

bool can_merge(const Path& left, const Path& right) {
  return left.next == right.next && left.activation == right.activation && left.wait == right.wait;
}

void pass(const Launch& launch, const Passage& passage) {
  const auto& [to, places, from, values, lanes] = passage;
  if (!to.watchers.empty() || !from.watchers.empty()) launch.tell(&Checker::on_passage, passage);
  pass_values(to, places, from, values, lanes);
}

}  // namespace

void WarpState::start(Launch& owner, Block& home, int warp_index, LaneMask lanes) {
  launch = &owner;
  block = &home;
  index = warp_index;
  live = lanes;
  carry = 0;
  shared = home.shared;
  pointers = owner.pointers.data();
  origins_ = &owner.kernel->origins;

  Activation& entry = owner.activations.take();
  entry.start(owner.kernel->entry(), nullptr, nullptr);
  owner.tell(&Checker::on_activation, *this, entry);
  entry.lanes = lanes;
  bind(entry);
  path = {&entry, entry.routine->ops.data(), lanes};
  parked.clear();
  held_at.reset();
  at_cluster_barrier = 0;
  wgmma_groups = 0;
  small_copies.clear();
  bulk_stores.clear();
  polls = {};
  laps_ = 0;
}

bool WarpState::take_turn() {
  if (held_at || live == 0) return false;
  wake(Wait::NextTurn);
  turn_is_over_ = false;
  launch->running_warp = this;
  launch->clock.begin_turn();
  if (!select_path()) return false;
  if (launch->instructions > launch->config.instruction_budget) {
    launch->time_out(*this, *path.next->site, path.lanes);
  }
  do {
    run_path();
  } while (!turn_is_over_ && !held_at && select_path());
  return true;
}

// From the back, since a watcher may add another.
void WarpState::tell_watchers(const Op& op, LaneMask lanes) {
  const std::vector<Checker*>& watchers = activation->watchers;
  for (std::size_t i = watchers.size(); i-- > 0;) watchers[i]->on_op({*this, op, lanes});
}

void WarpState::run_path() {
  const LaneMask active = path.lanes;
  if (!path.next->has_started_run) [[unlikely]] {
    path.next->has_started_run = true;
    launch->new_run_starts.push_back(path.next);
  }
  const std::vector<Checker*>& watchers = activation->watchers;
  for (const Op* op = path.next;; ++op) {
    if (!watchers.empty()) [[unlikely]]
      tell_watchers(*op, active);
    const LaneMask lanes = executing(*op, active);
    if (op->transfers_control) {
      launch->instructions += op + 1 - path.next;
      path.next = op + 1;
      if (lanes != 0) op->run(*this, *op, lanes);
      return;
    }
    if (lanes != 0) op->run(*this, *op, lanes);
  }
}

bool WarpState::select_path() {
  const bool can_run =
      parked.empty() ? path.lanes != 0 && path.wait == Wait::None : select_among_parked();
  if (can_run) bind(*path.activation);
  return can_run;
}

bool WarpState::select_among_parked() {
  park();
  const Path* earliest = nullptr;
  for (const Path& candidate : parked) {
    if (candidate.wait != Wait::None) continue;
    if (earliest == nullptr || is_earlier(candidate, *earliest)) earliest = &candidate;
  }
  if (earliest == nullptr) return false;
  path = *earliest;
  std::erase_if(parked, [&](const Path& other) {
    if (!can_merge(path, other)) return false;
    path.lanes |= other.lanes;
    return true;
  });
  return true;
}

void WarpState::park() {
  if (path.lanes != 0) parked.push_back(path);
  path.lanes = 0;
}

void WarpState::bind(Activation& target) {
  activation = &target;
  banks[static_cast<std::size_t>(Slot::Bank::Registers)] = target.registers;
  // Nothing writes to this bank: a literal is never a destination.
  banks[static_cast<std::size_t>(Slot::Bank::Constants)] =
      const_cast<std::byte*>(target.routine->constants.data());
}

void WarpState::wake(Wait wait) {
  if (path.wait == wait) path.wait = Wait::None;
  for (Path& other : parked) {
    if (other.wait == wait) other.wait = Wait::None;
  }
}

void WarpState::move(LaneMask lanes, Activation& to, const Op* next, Wait wait) {
  if (lanes == path.lanes) {
    path = {&to, next, lanes, wait};
  } else {
    path.lanes &= ~lanes;
    parked.push_back({&to, next, lanes, wait});
  }
}

Wait WarpState::count_lap() {
  if (++laps_ % kLapsPerTurn != 0) return Wait::None;
  turn_is_over_ = true;
  if (!polls.has_spun) launch->progress.note_work();
  polls.has_spun = false;
  return laps_ % kLapsPerYield == 0 ? Wait::NextTurn : Wait::None;
}

void WarpState::jump(LaneMask lanes, const Op& from, const Op* target) {
  Wait wait = Wait::None;
  if (target <= &from)
    wait = std::exchange(polls.is_spinning, false) ? Wait::NextTurn : count_lap();
  move(lanes, *activation, target, wait);
}

void WarpState::suspend(LaneMask lanes, const Op* next, Wait wait) {
  move(lanes, *activation, next, wait);
}

void WarpState::call(LaneMask lanes, const Op& op, const Routine& routine) {
  if (activation->depth == kDeepestCall ||
      activation->stack_bytes + routine.zeroed_frame_bytes > kLargestStackBytes) {
    launch->trap(
        *this, *op.site, lanes,
        fmt::format("the stack overflows: calls are nested {} deep", activation->depth + 1));
  }
  const auto joined = std::ranges::find_if(activation->callees, [&](const Activation* callee) {
    return callee->call == &op && callee->routine == &routine;
  });
  Activation* callee = joined == activation->callees.end() ? nullptr : *joined;
  if (callee == nullptr) {
    callee = activation->callees.emplace_back(&launch->activations.take());
    callee->start(routine, activation, &op);
    launch->tell(&Checker::on_activation, *this, *callee);
  }
  callee->lanes |= lanes;
  pass(*launch, {*callee, routine.parameters, *activation, op.site->arguments, lanes});
  move(lanes, *callee, routine.ops.data(), count_lap());
}

void WarpState::leave(Activation& from, LaneMask lanes) {
  from.lanes &= ~lanes;
  if (from.lanes != 0) return;
  if (from.caller != nullptr) std::erase(from.caller->callees, &from);
  launch->activations.give_back(from);
}

void WarpState::return_from_call(LaneMask lanes) {
  Activation& callee = *activation;
  pass(*launch,
       {*callee.caller, callee.call->site->results, callee, callee.routine->results, lanes});
  move(lanes, *callee.caller, callee.call + 1, Wait::None);
  leave(callee, lanes);
}

void WarpState::exit(LaneMask lanes) {
  for (Activation* level = activation; level != nullptr; level = level->caller)
    leave(*level, lanes);
  path.lanes &= ~lanes;
  live &= ~lanes;
  small_copies.finish(lanes);
  bulk_stores.finish(lanes);
  launch->progress.note_change();
  if (live == 0) launch->tell(&Checker::on_warp_end, *this);
  block->note_exit(*this, lanes);
  if (!parked.empty()) run_gathered_collectives(*this);
}

}  // namespace tilefuzz::cpu
