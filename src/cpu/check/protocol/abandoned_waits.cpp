#include "cpu/check/protocol/abandoned_waits.hpp"

#include <fmt/core.h>

#include "cpu/state/findings.hpp"
#include "cpu/state/mbarrier.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {

void AbandonedWaitChecker::on_block_begin(const Block& block) {
  Waits& waits = blocks_.seat(block);
  if (has_waits_) waits = {};
}

void AbandonedWaitChecker::on_mbarrier(const MbarrierEvent& event) {
  if (event.action != MbarrierEvent::Action::Fail) return;
  const auto& [warp, op, lanes] = *event.step;
  has_waits_ = true;
  Waits& waits = blocks_[*warp.block];
  Wait& wait = waits.current[warp.index];
  const StackId stack = warp.stack_of(op);
  if (wait.mbarrier != event.place)
    wait = {.mbarrier = event.place, .earlier_findings = warp.faults->size()};
  wait.stack = stack;
  wait.lanes = lanes;
  Wait& abandoned = waits.abandoned[warp.index];
  if (++wait.tries >= kFewestTries && abandoned.mbarrier == nullptr) abandoned = wait;
}

void AbandonedWaitChecker::on_phase_end(const Block& owner, const std::byte* mbarrier) {
  Waits& waits = blocks_[owner];
  for (std::uint32_t warp = 0; warp < owner.warp_count; ++warp) {
    if (waits.current[warp].mbarrier == mbarrier) waits.current[warp] = {};
    if (waits.abandoned[warp].mbarrier == mbarrier) waits.abandoned[warp] = {};
  }
}

void AbandonedWaitChecker::report(const Block& block, std::uint32_t warps) {
  // Bytes that do not add up are the cause, where others merely wait in turn.
  for (const bool is_about_bytes : {true, false}) {
    for (const int index : EachLane(warps)) {
      const Wait& wait = blocks_[block].abandoned[index];
      if (wait.mbarrier == nullptr || is_about_bytes != (Mbarrier::at(wait.mbarrier).tx_bytes != 0))
        continue;
      const WarpState& warp = block.warps[index];
      if (warp.faults->repeat(Kind::Deadlock, wait.stack, warp, wait.lanes)) continue;
      Finding finding = finding_at(Kind::Deadlock, warp, wait.stack, wait.lanes);
      finding.message = fmt::format("{} gave up waiting {}", members_text("warp", 1U << index),
                                    mbarrier_wait_text(block, wait.mbarrier));
      finding.related = mbarrier_places(*warp.stacks, block, wait.mbarrier);
      warp.faults->add_first(wait.stack, std::move(finding), FaultLog::Rank::Cause);
      // A wrong count of bytes may have ended an earlier phase too soon.
      if (!is_about_bytes)
        warp.faults->limit_cause(Kind::Deadlock, wait.stack, wait.earlier_findings);
    }
  }
}

void AbandonedWaitChecker::on_cluster_end(const Cluster& cluster) {
  if (!has_waits_) return;
  for (const Block* block : cluster.blocks) report(*block, kAllLanes);
}

}  // namespace tilefuzz::cpu
