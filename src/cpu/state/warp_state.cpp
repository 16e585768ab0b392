#include "cpu/state/warp_state.hpp"

#include <algorithm>
#include <utility>

#include "cpu/state/processor.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kLapsPerTurn = 256;
// Lanes that wait after a loop are let ahead this seldom, since that may part them for good.
constexpr std::uint32_t kLapsPerYield = 256 * kLapsPerTurn;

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

}  // namespace

void WarpState::start(Processor& owner, Block& home, int warp_index, LaneMask lanes) {
  processor_ = &owner;
  launch = owner.launch;
  faults = &owner.faults;
  stacks = &owner.stacks;
  block = &home;
  index = warp_index;
  live = lanes;
  carry = 0;
  shared = home.shared;
  pointers = owner.pointers.data();

  Activation& entry = owner.activations.take();
  entry.start(*launch->entry, nullptr, nullptr);
  entry.lanes = lanes;
  bind(entry);
  path = {&entry, entry.routine->ops.data(), lanes};
  parked.clear();
  held_at.reset();
  at_cluster_barrier = 0;
  registers = launch->kernel->attributes.entry_registers;
  wgmma_groups = 0;
  small_copies.clear();
  bulk_stores.clear();
  polls = {};
  laps_ = 0;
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
  turn_is_over = true;
  if (!polls.has_spun) processor_->progress.note_work();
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

void WarpState::retry_later(LaneMask lanes, const Op& op, Wait wait) {
  path.lanes &= ~lanes;
  for (Path& other : parked) other.lanes &= ~lanes;
  std::erase_if(parked, [](const Path& other) { return other.lanes == 0; });
  parked.push_back({activation, &op, lanes, wait});
}

void WarpState::enter(LaneMask lanes, Activation& callee) {
  callee.lanes |= lanes;
  move(lanes, callee, callee.routine->ops.data(), count_lap());
}

void WarpState::leave(Activation& from, LaneMask lanes) {
  from.lanes &= ~lanes;
  if (from.lanes != 0) return;
  if (from.caller != nullptr) std::erase(from.caller->callees, &from);
  processor_->activations.give_back(from);
}

void WarpState::return_to_caller(LaneMask lanes) {
  Activation& callee = *activation;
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
  processor_->progress.note_change();
}

}  // namespace tilefuzz::cpu
