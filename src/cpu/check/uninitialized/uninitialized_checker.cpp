#include "cpu/check/uninitialized/uninitialized_checker.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "cpu/check/uninitialized/fork_walk.hpp"
#include "cpu/memory/address_space.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {

void UninitializedChecker::on_launch_begin() {
  sources_.clear();
  registers_.begin_launch();
  ranges_.begin_launch();
  forks_.clear();
  chosen_load_ = {};
}

TILEFUZZ_VECTOR_CLONES void UninitializedChecker::on_block_begin(const Block& block) {
  outputs_.begin_block(block);
  clean_.seat(block) = {};
  for (const shadow::Object* object : block.warps.front().launch->shared_objects) {
    const bool is_drivers = object->bounds.base < kReservedSharedBytes;
    std::fill_n(block.shared_marks + object->bounds.base, object->bounds.size_bytes,
                is_drivers ? kClean : kUnwritten);
  }
}

TILEFUZZ_VECTOR_CLONES bool UninitializedChecker::learn_if_clean(const Block& block,
                                                                 const AreaRange& areas) {
  CleanAreas& clean = clean_[block];
  if (clean.marking_stores != memory_.marking_stores()) clean = {{}, memory_.marking_stores()};
  for (std::size_t area = areas.first; area <= areas.last; ++area) {
    if (clean.areas.meets({area, area})) continue;
    if (any_mark(block.shared_marks + area * kAreaBytes, kAreaBytes) != 0) return false;
    clean.areas.add({area, area});
  }
  return true;
}

void UninitializedChecker::on_activation(const WarpState& warp, Activation& activation) {
  const Routine& routine = *activation.routine;
  for (const auto& [slot, reader] : routine.unset_registers) {
    const Mark mark = sources_.of_register(warp, warp.stacks->of(activation, *reader));
    RegisterFlow::opened(activation).set_whole(slot, kAllLanes, kAllLanes, as_computed(mark));
  }
  const std::size_t count = std::size_t{routine.frame_bytes} * kWarpSize;
  Mark* marks = activation.frame_marks = reinterpret_cast<Mark*>(
      activation.mark_storage.reserve((count + kWidestAccessBytes) * sizeof(Mark)));
  std::fill_n(marks, count, kClean);
  if (routine.zeroed_frame_bytes == 0) return;
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    std::fill_n(marks + lane * routine.frame_bytes, routine.zeroed_frame_bytes, kUnwritten);
  }
}

void UninitializedChecker::on_warp_end(const WarpState& warp) { outputs_.end_warp(warp); }

void UninitializedChecker::on_transfer(const Transfer& transfer) {
  memory_.follow(transfer);
  if (chosen_load_.op != &transfer.op) return;
  const auto [lanes, mark] = std::exchange(chosen_load_, {}).choice;
  RegisterFlow::taint_destinations({transfer.warp, transfer.op, lanes}, lanes, mark);
}

// A divisor that is uninitialized has tainted the result already.
void UninitializedChecker::on_division_by_zero(const Step& step) {
  const Taint& taint = step.warp.activation->taint;
  const Step unmarked{step.warp, step.op, step.lanes & ~taint.lanes_of(step.op.destinations[0])};
  if (unmarked.lanes != 0)
    RegisterFlow::taint_destinations(unmarked, unmarked.lanes, sources_.of_division(unmarked));
}

// Code takes the id before it looks whether there is one, so only a use of it counts.
void UninitializedChecker::on_id_of_failure(const Step& step) {
  RegisterFlow::taint_destinations(step, step.lanes, sources_.of_failed_cancel(step));
}

void UninitializedChecker::on_print(const Transfer& transfer) { memory_.judge_printed(transfer); }

void UninitializedChecker::on_passage(const Passage& passage) { registers_.follow(passage); }

void UninitializedChecker::on_meeting(const Step& step) {
  const Site& site = *step.op.site;
  if (!site.checks.empty() || step.op.destination_count == 0 ||
      step.op.destinations[0].bank == Slot::Bank::Gathered) {
    return;
  }
  if (site.traits.flow == Flow::Shuffle) {
    registers_.follow_shuffle(step);
  } else if (step.warp.activation->taint.is_open()) {
    registers_.follow(step, site.traits.flow, site.semantics);
  }
}

// Lanes that meet from different instructions are not followed.
void UninitializedChecker::on_scattered(std::span<const Path> parts) {
  for (const Path& part : parts) {
    for (const Slot slot : std::span(part.next->destinations, part.next->destination_count)) {
      part.activation->taint.clear(slot, part.lanes);
    }
  }
}

// A value is reported once, and then counts as initialized.
void UninitializedChecker::judge(const Step& step, Slot slot, Use use) {
  Taint& taint = step.warp.activation->taint;
  const LaneMask lanes = taint.lanes_of(slot) & step.lanes;
  if (lanes == 0) return;
  sources_.report(taint.mark_of(slot), use, step.warp, step.warp.stack_of(step.op), lanes);
  taint.clear(slot, lanes);
}

void UninitializedChecker::judge_addresses(const Step& step) {
  for (const AccessCheck& check : step.op.site->checks) {
    if (!check.footprint.moves_data) continue;
    if (check.size) judge(step, *check.size, Use::Address);
    const Step touching{step.warp, step.op, touching_lanes(step.warp, check, step.lanes)};
    judge(touching, check.address, Use::Address);
    if (check.stride) judge(touching, *check.stride, Use::Address);
    for (const Slot coordinate : check.coordinates) judge(touching, coordinate, Use::Address);
  }
}

// The arguments of a built-in function are addresses and sizes.
void UninitializedChecker::judge_builtin_arguments(const Step& step) {
  const Activation& caller = *step.warp.activation;
  for (const CallValue& argument : step.op.site->arguments) {
    if (argument.slot) {
      judge(step, *argument.slot, Use::Address);
      continue;
    }
    for (const int lane : EachLane(step.lanes)) {
      const Mark* marks = caller.marks_of(argument, lane);
      sources_.report(std::accumulate(marks, marks + argument.size_bytes, kClean, stronger),
                      Use::Address, step.warp, step.warp.stack_of(step.op), lane_bit(lane));
    }
  }
}

// A load is a select among the elements that its address can reach, if they all lie in one object.
// In a fork, the thread has tested the value, and may index its own stack by it as sinf does.
void UninitializedChecker::judge_load(const Step& step, const TaintedLanes& guard) {
  const auto& [warp, op, lanes] = step;
  const Taint& taint = warp.activation->taint;
  const Slot address = op.site->checks.front().address;
  const LaneMask executing = warp.executing(op, lanes);
  LaneMask selecting = 0;
  for (const int lane : EachLane(taint.lanes_of(address) & (executing | guard.lanes))) {
    if (stays_in_object(warp, op, lane, range_of(warp, address, lane)) ||
        (has_lane(taint.forked_lanes(), lane) && reads_stack(warp, op, lane))) {
      selecting |= lane_bit(lane);
    }
  }
  const TaintedLanes choice{(selecting | guard.lanes) & executing,
                            selecting != 0 ? taint.mark_of(address) : guard.mark};
  chosen_load_ = {choice.lanes != 0 ? &op : nullptr, choice};
  judge({warp, op, (executing | guard.lanes) & ~selecting}, address, Use::Address);
}

// Returns false if the branch must be reported.
bool UninitializedChecker::enter_fork(const Step& step) {
  const ForkCode* code = forks_.fork_at(step.op, *step.warp.launch->kernel);
  if (code == nullptr) return false;
  std::optional<std::vector<Taint::Choice>> choices = choices_in(*code, step.warp, step.lanes);
  if (!choices) return false;
  Taint& taint = step.warp.activation->taint;
  taint.forks.push_back(
      {step.lanes, code->end, as_computed(taint.mark_of(step.op.guard)), std::move(*choices)});
  return true;
}

// What any way could have changed is tainted, whichever was taken.
void UninitializedChecker::leave_forks(const Step& step) {
  Activation& activation = *step.warp.activation;
  Taint& taint = activation.taint;
  for (Taint::Fork& fork : taint.forks) {
    if (fork.end != &step.op) continue;
    for (const auto& [place, chosen_lanes, ranges] : fork.choices) {
      const LaneMask lanes = chosen_lanes & fork.lanes & step.lanes;
      if (place.slot) taint.set_whole(*place.slot, lanes, lanes, fork.mark);
      for (const int lane : EachLane(lanes)) {
        if (!place.slot) {
          std::fill_n(activation.marks_of(place, lane), place.size_bytes, fork.mark);
        } else if (ranges[lane].is_bounded()) {
          taint.set_range(*place.slot, lane, ranges[lane]);
        }
      }
    }
    fork.lanes &= ~step.lanes;
  }
  std::erase_if(taint.forks, [](const Taint::Fork& fork) { return fork.lanes == 0; });
}

// An uninitialized guard is reported as a branch, unless it decides only the values of registers.
// The guards inside a fork were dealt with at its start.
void UninitializedChecker::on_op(const Step& step) {
  const auto& [warp, op, lanes] = step;
  const Taint& taint = warp.activation->taint;
  if (!taint.forks.empty()) leave_forks(step);
  const bool loads = is_plain_load(op);
  TaintedLanes guard;
  if (op.is_guarded)
    guard = {taint.lanes_of(op.guard) & lanes & ~taint.forked_lanes(), taint.mark_of(op.guard)};
  const bool only_sets_registers =
      loads || (!op.transfers_control && op.destination_count != 0 && op.site->checks.empty());
  if (guard.lanes != 0 && !only_sets_registers) {
    const Step undecided{warp, op, std::exchange(guard.lanes, 0)};
    if (op.kind != Op::Kind::Branch || !enter_fork(undecided))
      judge(undecided, op.guard, Use::Branch);
  }

  ranges_.read_sources(step, guard.lanes);
  if (loads) {
    judge_load(step, guard);
  } else if (const LaneMask executing = warp.executing(op, lanes); executing != 0) {
    follow({warp, op, executing});
  }
  if (guard.lanes != 0)
    RegisterFlow::taint_destinations({warp, op, guard.lanes}, guard.lanes, guard.mark);
  ranges_.narrow_result(step);
}

// Memory instructions and collectives are followed when they run, through their own events.
void UninitializedChecker::follow(const Step& step) {
  const Op& op = step.op;
  const Site& site = *op.site;
  if (is_barrier(site.traits.meeting)) {
    for (const Slot slot : std::span(op.sources, op.source_count)) judge(step, slot, Use::Branch);
  }
  if (site.traits.uses_tensor_memory && op.kind != Op::Kind::Helper) {
    // All that tcgen05 takes from registers says where it works, except the data of a store.
    const int count = site.traits.work == AsyncWork::TensorStore ? 1 : op.source_count;
    for (const Slot slot : std::span(op.sources, count)) judge(step, slot, Use::Address);
  }
  if (op.kind == Op::Kind::Access || op.kind == Op::Kind::Collective) return judge_addresses(step);
  if (op.kind == Op::Kind::Branch || op.kind == Op::Kind::Leave) return;
  if (op.kind == Op::Kind::Helper) return registers_.follow(step, Flow::Extracts, op.run);
  switch (site.traits.flow) {
    case Flow::Jump:
      return judge(step, op.sources[0], Use::Branch);
    case Flow::Call:
      return follow_call(step);
    case Flow::LoadParameter:
    case Flow::StoreParameter:
      return follow_parameter(step, site.traits.flow == Flow::StoreParameter);
    case Flow::Shuffle:
      return registers_.follow_shuffle(step);
    default:
      return registers_.follow(step, site.traits.flow, op.run);
  }
}

// A built-in function passes no results back, so they are made clean here.
void UninitializedChecker::follow_call(const Step& step) {
  if (step.op.source_count != 0) judge(step, step.op.sources[0], Use::Branch);
  if (!step.op.transfers_control) judge_builtin_arguments(step);
  Activation& caller = *step.warp.activation;
  for (const CallValue& result : step.op.site->results) {
    if (result.slot) {
      caller.taint.clear(*result.slot, step.lanes);
      continue;
    }
    for (const int lane : EachLane(step.lanes)) {
      std::fill_n(caller.marks_of(result, lane), result.size_bytes, kClean);
    }
  }
}

void UninitializedChecker::follow_parameter(const Step& step, bool stores) {
  const std::optional<CallValue>& parameter = step.op.site->parameter;
  if (!parameter) return RegisterFlow::clear_destinations(step);
  const Activation& activation = *step.warp.activation;
  std::array<Span, kWarpSize> spans;
  std::size_t count = 0;
  for (const int lane : EachLane(step.lanes)) {
    spans[count++] = {activation.bytes_of(*parameter, lane), activation.marks_of(*parameter, lane),
                      parameter->size_bytes, static_cast<std::uint8_t>(lane), Space::Local};
  }
  Transfer transfer{step, AsyncWork::None};
  (stores ? transfer.writes : transfer.reads) = std::span(spans).first(count);
  memory_.follow(transfer);
}

}  // namespace tilefuzz::cpu
