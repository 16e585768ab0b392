#include "cpu/check/race/fragments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/exec/launch.hpp"
#include "cpu/exec/register_layout.hpp"

namespace tilefuzz::cpu {

FragmentChecker::Use* FragmentChecker::Fragments::use_of(Slot slot) {
  if (slot.bank != Slot::Bank::Registers || slot.lane_bytes == 0) return nullptr;
  return &uses[slot.offset_bytes / kRowAlignmentBytes];
}

const FragmentChecker::Use* FragmentChecker::Fragments::busy_use_of(Slot slot) {
  const Use* use = use_of(slot);
  return use != nullptr && use->group > finished_groups ? use : nullptr;
}

void FragmentChecker::on_block_begin(Launch& /*launch*/, Block& block) {
  blocks_.seat(block).assign(block.warp_count, {});
}

void FragmentChecker::on_activation(WarpState& warp, Activation& activation) {
  Fragments& fragments = fragments_of(warp);
  if (fragments.activation == &activation) fragments.activation = nullptr;
}

void FragmentChecker::on_fence(const Step& step, Fence fence) {
  if (fence == Fence::Wgmma) fragments_of(step.warp).has_fenced = true;
}

void FragmentChecker::issue(const Step& step) {
  WarpState& warp = step.warp;
  Fragments& fragments = fragments_of(warp);
  const Origin origin = warp.origin_of(step.op);
  if (!std::exchange(fragments.has_fenced, true) &&
      !warp.launch->faults.repeat(Kind::Race, origin, warp, step.lanes)) {
    Finding finding = warp.launch->finding_at(Kind::Race, warp, origin, step.lanes);
    finding.message =
        "nothing orders the first wgmma after the warp's earlier use of its registers";
    finding.cure = "put a wgmma.fence before it";
    warp.launch->faults.add_first(origin, std::move(finding));
  }
  if (std::exchange(fragments.activation, warp.activation) != warp.activation) {
    fragments.uses.assign(warp.activation->routine->register_bytes / kRowAlignmentBytes + 1, {});
  }
  warp.activation->watch(*this);
  warp.launch->add_plain_listener(*this);
  fragments.last_group = warp.wgmma_groups + 1;
  const Op& op = step.op;
  // The fragment of A, where it is in registers, comes last.
  constexpr int kRegistersOfA = 4;
  if (op.site->checks.size() == 1) {
    for (const Slot slot : std::span(op.sources, op.source_count).last(kRegistersOfA)) {
      if (Use* use = fragments.use_of(slot)) *use = {fragments.last_group, origin, false};
    }
  }
  for (const Slot slot : std::span(op.destinations, op.destination_count)) {
    if (Use* use = fragments.use_of(slot)) *use = {fragments.last_group, origin, true};
  }
}

// An unoptimized build keeps its variables on the stack, where ptxas does not leave them in flight.
void FragmentChecker::on_transfer(const Transfer& transfer) {
  if (transfer.agent == Agent::Wgmma) return issue(transfer);
  if (transfer.writes.empty() || transfer.writes.front().space == ptx::Space::Local) return;
  if (fragments_of(transfer.warp).activation == transfer.warp.activation) judge_sources(transfer);
}

void FragmentChecker::judge_sources(const Step& step) {
  Fragments& fragments = fragments_of(step.warp);
  for (const Slot slot : std::span(step.op.sources, step.op.source_count)) {
    const Use* use = fragments.busy_use_of(slot);
    if (use != nullptr && use->is_accumulator) return report(step, *use, "reads");
  }
}

void FragmentChecker::on_op(const Step& step) {
  Fragments& fragments = fragments_of(step.warp);
  const Op& op = step.op;
  const Site& site = *op.site;
  if (fragments.activation != step.warp.activation || op.destination_count == 0 ||
      site.traits.agent == Agent::Wgmma || step.warp.executing(op, step.lanes) == 0) {
    return;
  }
  const std::span destinations(op.destinations, op.destination_count);
  const bool is_copy = site.instruction->is("mov") || site.instruction->is("ld");
  Use copied;
  if (!is_copy) {
    judge_sources(step);
  } else if (const Use* use =
                 op.source_count == 0 ? nullptr : fragments.busy_use_of(op.sources[0])) {
    if (use->is_accumulator) copied = {use->group, use->wgmma, true, true};
  }
  for (const Slot slot : destinations) {
    const Use* busy = fragments.busy_use_of(slot);
    if (!is_copy && busy != nullptr && !busy->is_copy) report(step, *busy, "writes");
    if (Use* use = fragments.use_of(slot)) *use = copied;
  }
}

void FragmentChecker::on_wait(const Step& step, Queue queue, std::uint32_t newest) {
  if (queue != Queue::Wgmmas) return;
  Fragments& fragments = fragments_of(step.warp);
  fragments.finished_groups =
      std::max(fragments.finished_groups, step.warp.wgmma_groups_but(newest));
  if (fragments.finished_groups >= fragments.last_group) {
    std::erase(step.warp.activation->watchers, this);
    if (fragments.activation != step.warp.activation) fragments.activation = nullptr;
  }
}

void FragmentChecker::report(const Step& step, const Use& use, std::string_view verb) {
  Launch& launch = *step.warp.launch;
  const Origin origin = step.warp.origin_of(step.op);
  if (launch.faults.repeat(Kind::Race, origin, step.warp, step.lanes)) return;
  Finding finding = launch.finding_at(Kind::Race, step.warp, origin, step.lanes);
  finding.message = fmt::format("it {} a register of {} of a wgmma that may still be running", verb,
                                use.is_accumulator ? "the accumulator" : "operand A");
  finding.related.push_back(launch.related_place("the wgmma", use.wgmma));
  finding.cure = "first commit the wgmma, and wait for its group with wgmma.wait_group";
  launch.faults.add_first(origin, std::move(finding));
}

}  // namespace tilefuzz::cpu
