#include "cpu/exec/deadlock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cpu/exec/gather.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/exec/mbarrier.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::size_t kMostWaitsNamed = 4;

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

// "warp 2", "warps 0-3, 6".
std::string numbered(std::string_view noun, std::uint32_t bits) {
  std::vector<std::string> runs;
  for (std::uint64_t rest = bits; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int end = first + std::countr_one(rest >> first);
    runs.push_back(end == first + 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1));
    rest = rest >> end << end;
  }
  return fmt::format("{}{} {}", noun, std::has_single_bit(bits) ? "" : "s", joined(runs, ", "));
}

std::string mbarrier_wait(const std::byte* place) {
  Mbarrier barrier{};
  std::memcpy(&barrier, place, sizeof barrier);
  if (barrier.is_initialized == 0) return "for an mbarrier that is not initialized";
  std::vector<std::string> lacks;
  if (barrier.pending != 0) {
    lacks.push_back(
        fmt::format("lacks {} of its {} arrivals", +barrier.pending, +barrier.expected));
  }
  const std::int64_t tx_bytes = barrier.tx_bytes;
  if (tx_bytes > 0) lacks.push_back(fmt::format("expects {} more bytes than arrived", tx_bytes));
  if (tx_bytes < 0) lacks.push_back(fmt::format("got {} more bytes than it expects", -tx_bytes));
  return fmt::format("for an mbarrier whose phase of parity {} {}", +barrier.parity,
                     joined(lacks, " and "));
}

std::string barrier_wait(const Block& block, std::uint32_t id) {
  const Barrier& barrier = block.barriers[id];
  if (barrier.expected_warps == 0) {
    return fmt::format("at barrier {} for {}", id,
                       numbered("warp", block.live_warps & ~barrier.waiting));
  }
  return fmt::format("at barrier {}, which {} of {} threads have reached", id,
                     barrier.arrived_warps * kWarpSize, barrier.expected_warps * kWarpSize);
}

std::string sentence_of(const Finding& waiters) {
  const Threads threads = waiters.threads.value_or(Threads{});
  std::string text =
      fmt::format("{} of block ({},{},{}) {} {}", numbered("warp", threads.warps), threads.block[0],
                  threads.block[1], threads.block[2],
                  std::has_single_bit(threads.warps) ? "waits" : "wait", waiters.message);
  if (waiters.stack.empty() || waiters.stack.front().line == 0) return text;
  const Frame& frame = waiters.stack.front();
  return fmt::format("{} ({}:{})", text, frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

}  // namespace

void DeadlockWitness::add(const WarpState& warp, const Site& site, LaneMask lanes,
                          std::string what) {
  const auto same = std::ranges::find(waiters_, &site, &Waiters::site);
  if (same == waiters_.end()) {
    waiters_.push_back({warp.launch->finding_at(Kind::Deadlock, warp, site, lanes), &site});
    waiters_.back().finding.message = std::move(what);
    return;
  }
  std::optional<Threads>& threads = same->finding.threads;
  if (!threads || threads->block != warp.block->index || same->finding.message != what) return;
  if (!has_lane(threads->warps, warp.index)) same->finding.count += std::popcount(lanes);
  threads->warps |= 1U << warp.index;
  threads->lanes |= lanes;
}

void DeadlockWitness::note_spin(const WarpState& warp, const Site& site, LaneMask lanes,
                                const std::byte* place) {
  if (site.instruction->is("mbarrier")) {
    add(warp, site, lanes, mbarrier_wait(place));
    return;
  }
  if (warp.last_space == ptx::Space::Global) {
    waits_on_global_ = true;
    waits_on_host_ = waits_on_host_ ||
                     !warp.launch->memory.is_device_address(reinterpret_cast<std::uint64_t>(place));
  }
  add(warp, site, lanes,
      fmt::format("for a change in {} memory that no running thread makes",
                  ptx::name_of(warp.last_space)));
}

void DeadlockWitness::add_held(WarpState& warp) {
  if (warp.held_at) {
    warp.bind(*warp.held_at->activation);
    add(warp, *warp.held_at->site, warp.live, barrier_wait(*warp.block, warp.held_at->barrier));
    return;
  }
  warp.park();
  for (const Path& path : warp.parked) {
    warp.bind(*path.activation);
    if (path.wait == Wait::OtherLanes) {
      const LaneMask absent = lanes_needed_by(warp, path) & ~path.lanes;
      add(warp, *path.next->site, path.lanes,
          absent == 0 ? "for lanes that gave another mask" : "for " + numbered("lane", absent));
    } else if (path.wait == Wait::ClusterBarrier) {
      add(warp, *path.next[-1].site, path.lanes,
          fmt::format("at the cluster barrier for {} threads",
                      warp.block->cluster->threads_to_arrive));
    }
  }
}

void DeadlockWitness::report(Launch& launch) {
  if (waits_on_host_ || (waits_on_global_ && launch.config.may_overlap)) {
    launch.give_up(
        "it waits for the host or for another launch, and the cpu device runs one "
        "launch at a time",
        "run it with --device gpu");
  }
  launch.for_each_live_warp([&](WarpState& warp) { add_held(warp); });
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < std::min(waiters_.size(), kMostWaitsNamed); ++i) {
    sentences.push_back(sentence_of(waiters_[i].finding));
  }
  Finding finding = waiters_.at(0).finding;
  finding.message = fmt::format("no thread can go on: {}", joined(sentences, "; "));
  launch.end(LaunchStatus::Deadlocked, std::move(finding));
}

}  // namespace tilefuzz::cpu
