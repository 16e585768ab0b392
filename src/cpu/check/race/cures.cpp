#include "cpu/check/race/cures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cpu/state/block.hpp"
#include "support/files.hpp"

namespace tilefuzz::cpu {
namespace {

std::string barrier_between(const WarpState& warp, const Record& record, Strength distance) {
  if (distance == Strength::Device) {
    return "a grid sync, or a __threadfence() and then an atomic flag that the other block waits "
           "for";
  }
  if (distance == Strength::Block && record.stamp.warp == warp.index) {
    return warp.block->warp_count == 1
               ? "a __syncwarp()"
               : "a __syncwarp(), or a __syncthreads() if other warps use these bytes too";
  }
  const char* barrier = distance == Strength::Cluster
                            ? "a cluster barrier, whose arrival is not .relaxed"
                            : "a __syncthreads(), or a barrier that counts both warps";
  if (warp.block->mbarrier_notes.empty()) return barrier;
  return fmt::format(
      "{}, or an arrival at an mbarrier and a wait that passes on that very phase, neither "
      ".relaxed",
      barrier);
}

// Empty if the kernel has no flag that could be meant to order two blocks.
std::string cure_for_flag(const Race& race, RacingLoads& loads) {
  const Strength distance = race.distance();
  if (distance == Strength::Block) return "";
  const Signals& signals = loads.signals();
  if (!signals.has_flag) return "";
  if (signals.widest_fence == Strength::Weak) {
    return "if a flag is meant to order the two, it needs a __threadfence() before it is set, and "
           "another after it is seen";
  }
  if (signals.widest_fence < distance)
    return "the scope of the kernel's fences does not reach the other block: use __threadfence()";
  const Stamp& stamp = race.earlier().stamp;
  const std::span<const Horizon> fenced =
      race.viewpoint.knowledge().fenced_in_block.horizons_of(stamp.block);
  if (lanes_at(fenced, stamp.slot, 1) != 0) {
    return "that block's last fence before its flag is too early: its access must come before a "
           "__threadfence(), with a __syncthreads() between them if another thread signals";
  }
  if (!fenced.empty()) {
    return "that block signals without waiting for that warp: put a __syncthreads() before its "
           "fence";
  }
  if (distance == Strength::Cluster) return "";
  return "the kernel's __threadfence() and flag do not lie between these two: the first must come "
         "before both, and each thread that makes the second must wait for that very flag, or at a "
         "__syncthreads() for a thread that has";
}

bool is_same_line(const Race& race) {
  const CallStacks& stacks = *race.transfer.warp.stacks;
  const auto user_line = [&](const Record& record) {
    const std::vector<Frame> frames = stacks.frames_of(record.stack);
    const auto own = std::ranges::find_if_not(frames, is_toolchain_header, &Frame::file);
    return own == frames.end() ? Frame{} : *own;
  };
  return user_line(race.access()) == user_line(race.earlier());
}

std::string cure_between_threads(const Race& race, RacingLoads& loads) {
  const Record& access = race.access();
  const Record& earlier = race.earlier();
  if (!race.is_within_warp() && race.viewpoint.order_but_for_proxy(earlier).for_all != 0) {
    return "only some lanes of that warp have signalled since: put a __syncwarp() before they do";
  }
  const std::string flag = cure_for_flag(race, loads);
  std::string barrier =
      flag.empty() ? missing_synchronization(race.transfer.warp, earlier, race.distance()) : flag;
  const auto updates = [&](const Record& record) {
    return record.stamp.is_by_thread() &&
           (record.is_update || loads.updates_in_place(race.site_of(record)));
  };
  if (updates(access) && updates(earlier)) {
    if (access.is_update != earlier.is_update && access.writes != earlier.writes) {
      return "the atomic does not check what the load saw: let the atomic's own result decide, as "
             "a loop around atomicCAS does, or make the whole update one atomic";
    }
    // No barrier helps threads that all run one `counter++`.
    const std::string atomic =
        "threads update the same element: make each update one atomic, such as atomicAdd or "
        "atomicMax";
    if (!flag.empty()) return flag + ". Or make each update one atomic, such as atomicAdd";
    return is_same_line(race) ? atomic : atomic + "; or else " + barrier;
  }
  const bool has_read_it_too = access.writes && !earlier.writes && race.is_within_warp() &&
                               race.conflict.cell.lane() == race.conflict.span.lane &&
                               !std::has_single_bit(race.transfer.lanes);
  if (has_read_it_too)
    return "if threads update the same element, use an atomic such as atomicAdd; or else " +
           barrier;
  if (earlier.stack != access.stack) return barrier;
  const std::string choice =
      "give each thread its own element, let only one write, or use an atomic such as atomicAdd";
  return race.is_within_warp() && earlier.stamp == access.stamp ? choice
                                                                : choice + "; or else " + barrier;
}

// The same in Triton's words. Empty for a race in what its compiler arranges.
std::string triton_cure_for(const Race& race) {
  if (race.conflict.span.space != ptx::Space::Global || !race.earlier().stamp.is_by_thread() ||
      !race.access().stamp.is_by_thread()) {
    return "";
  }
  if (race.distance() == Strength::Block)
    return "different threads of one program make these: put a tl.debug_barrier() between them";
  return "programs run in any order: give each its own elements, or use an atomic such as "
         "tl.atomic_add";
}

std::string cure_for_missing_order(const Race& race, RacingLoads& loads) {
  const Record& access = race.access();
  const Record& earlier = race.earlier();
  const WarpState& warp = race.transfer.warp;
  if (race.site_of(access).instruction->is("clusterlaunchcontrol") &&
      earlier.stamp.is_by_thread()) {
    return "every thread that loads the last reply must then put fence.proxy.async.shared::cta and "
           "arrive at an mbarrier, for which this thread waits before its next request";
  }
  if (warp.launch->kernel->module.ptx().producer == ptx::Producer::Triton) {
    if (std::string cure = triton_cure_for(race); !cure.empty()) return cure;
  }
  if (mixes_sizes(earlier.word_count | access.word_count)) {
    return "atomics of different sizes are not atomic towards each other: use one size";
  }
  const Strength strength = std::min(earlier.strength, access.strength);
  if (strength != Strength::Weak && strength < race.distance()) {
    return fmt::format("both are atomic, but their scope does not reach the other block: use .{}",
                       race.distance() == Strength::Cluster ? "cluster" : "gpu");
  }
  if (earlier.stamp.is_by_thread()) return cure_between_threads(race, loads);
  std::string wait = missing_synchronization(warp, earlier, race.distance());
  if (access.writes || !earlier.writes) return wait;
  return wait +
         ". If the read is meant to see the old data, the copy must instead wait for its readers, "
         "at a barrier";
}

std::string cure_for_missing_acquire(const Race& race) {
  const Knowledge& knowledge = race.viewpoint.knowledge();
  const Stamp& write = race.earlier().stamp;
  // What a flag tells of has been fenced. All else has come through an mbarrier.
  if (lanes_at(knowledge.fenced_in_block.horizons_of(write.block), write.slot, write.tick) == 0)
    return "an arrival at another block's mbarrier needs .release.cluster to publish writes";
  return fmt::format(
      "put a {} between the read of the flag and this load, or read the flag with "
      "acquire order",
      race.distance() == Strength::Block ? "__threadfence_block()" : "__threadfence()");
}

std::string cure_for_missing_proxy_fence(const Race& race) {
  const AsyncWork work = race.transfer.work;
  const char* reader = work == AsyncWork::Wgmma        ? "a wgmma"
                       : work == AsyncWork::TensorCore ? "tcgen05"
                                                       : "a bulk copy";
  const bool follows_copy = race.earlier().stamp.role == Role::SmallCopies;
  if (follows_copy &&
      race.transfer.warp.launch->kernel->module.ptx().producer == ptx::Producer::Triton) {
    return "this Triton puts no proxy fence after its cp.async: load the operands through tensor "
           "descriptors, or set num_stages=1";
  }
  return fmt::format(
      "{} does not see {} without a proxy fence: put fence.proxy.async.{} after {}, before the "
      "barrier",
      reader, follows_copy ? "the writes of cp.async" : "ordinary writes",
      race.earlier().is_global ? "global" : "shared::cta",
      follows_copy ? "their wait" : "the write");
}

}  // namespace

std::string missing_synchronization(const WarpState& warp, const Record& record,
                                    Strength distance) {
  const std::string barrier = barrier_between(warp, record, distance);
  const auto wait_and_barrier = [&](std::string_view wait) {
    return fmt::format(
        "the thread that issued it must commit it and wait with {}; any other thread then needs {}",
        wait, barrier);
  };
  switch (record.stamp.role) {
    case Role::SmallCopies:
      return wait_and_barrier("cp.async.wait_group");
    case Role::BulkSources:
      return wait_and_barrier("cp.async.bulk.wait_group.read");
    case Role::BulkTargets:
      return wait_and_barrier("cp.async.bulk.wait_group, without .read");
    case Role::Wgmmas:
      return "the warpgroup must commit it and wait with wgmma.wait_group; any other warp then "
             "needs a barrier";
    case Role::TensorCore:
      return "the thread that issued it must follow it with tcgen05.commit, and this thread must "
             "first wait for that very phase of the mbarrier";
    case Role::Signalled:
      return "first wait for the phase of the mbarrier that the copy signals, and have that phase "
             "expect all its bytes";
    default:
      return "between the two there must be " + barrier;
  }
}

std::string cure_for(const Race& race, Lapse lapse, RacingLoads& loads) {
  switch (lapse) {
    case Lapse::ReadOnlyLoad:
      return "use a plain load: no __ldg, and no const __restrict__ pointer to memory that the "
             "kernel writes";
    case Lapse::NoAcquire:
      return cure_for_missing_acquire(race);
    case Lapse::HintedFlag:
      return "make the flag volatile, or read and write it with atomics";
    case Lapse::NoProxyFence:
      return cure_for_missing_proxy_fence(race);
    case Lapse::OvertakenLoad:
      if (race.site_of(race.access()).instruction->is("clusterlaunchcontrol"))
        return "put fence.proxy.async.shared::cta between the load of the reply and the arrival";
      return "use the loaded value before the arrival, or put fence.proxy.async.shared::cta "
             "between the load and the arrival";
    default:
      return cure_for_missing_order(race, loads);
  }
}

}  // namespace tilefuzz::cpu
