#include "cpu/state/findings.hpp"

#include <fmt/core.h>

#include <bit>

namespace tilefuzz::cpu {
namespace {

Finding finding_of(Kind kind, const WarpState& warp, LaneMask lanes) {
  return {.kind = kind,
          .kernel = warp.launch->kernel->attributes.name,
          .threads = Threads{warp.block->index, 1U << warp.index, lanes},
          .count = static_cast<std::uint64_t>(std::popcount(lanes))};
}

}  // namespace

Finding finding_at(Kind kind, const WarpState& warp, const Site& site, LaneMask lanes) {
  Finding finding = finding_of(kind, warp, lanes);
  if (site.instruction != nullptr) finding.instruction = site.instruction->spelling;
  finding.stack = source_stack_of(warp.launch->kernel->module.ptx(), *warp.activation, site);
  return finding;
}

Finding finding_at(Kind kind, const WarpState& warp, StackId stack, LaneMask lanes) {
  Finding finding = finding_of(kind, warp, lanes);
  finding.instruction = warp.stacks->instruction_of(stack).spelling;
  finding.stack = warp.stacks->frames_of(stack);
  return finding;
}

void end_launch(FaultLog& faults, LaunchStatus status, Finding finding) {
  faults.add(std::move(finding));
  throw LaunchEnded{status};
}

void trap(const WarpState& warp, const Site& site, LaneMask lanes, std::string message) {
  Finding finding = finding_at(Kind::Trap, warp, site, lanes);
  finding.message = std::move(message);
  end_launch(*warp.faults, LaunchStatus::Trapped, std::move(finding));
}

void give_up(FaultLog& faults, std::string reason, std::string remedy) {
  faults.note_unchecked(std::move(reason), std::move(remedy));
  throw LaunchEnded{LaunchStatus::Unchecked};
}

void give_up_at(const WarpState& warp, const Site& site, std::string_view why) {
  // The gpu device does not check an instruction that has no memory rule either.
  std::string remedy = ptx::footprints_of(*site.instruction, *site.routine->function,
                                          warp.launch->kernel->module.ptx())
                           .unchecked_remedy;
  if (remedy.empty()) {
    remedy = fmt::format("check a build that does without it, or use --device gpu on an sm_{} GPU",
                         warp.launch->limits.sm_version);
  }
  give_up(*warp.faults,
          fmt::format("the cpu device cannot run `{}`: {}", site.instruction->spelling, why),
          std::move(remedy));
}

}  // namespace tilefuzz::cpu
