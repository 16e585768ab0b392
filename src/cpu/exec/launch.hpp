// What all warps of the running launch share. One of these serves every launch of a machine, so
// that its pools and buffers are made once.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cpu/check/checker.hpp"
#include "cpu/check/fault_log.hpp"
#include "cpu/exec/block.hpp"
#include "cpu/exec/clock.hpp"
#include "cpu/exec/deadlock.hpp"
#include "cpu/exec/kernel.hpp"
#include "cpu/exec/machine.hpp"

namespace tilefuzz::cpu {

// Thrown to end a launch before all its threads have exited.
struct LaunchEnded {
  LaunchStatus status;
};

struct Launch {
  Launch(MachineOptions machine_options, GlobalMemory& global_memory, shadow::Journal& sink);

  // Sets up for a new launch. The previous one may have ended in any state.
  void begin(Kernel& launched, const LaunchConfig& launch_config);
  // Looks up the object that each pointer among the kernel's parameters names.
  void bind_parameter_roots();

  template <typename Visit>
  void for_each_live_warp(const Visit& visit) {
    for (const Cluster* cluster : running) {
      for (Block* block : cluster->blocks) {
        for (const int live : EachLane(block->live_warps)) visit(block->warps[live]);
      }
    }
  }

  // A finding about these lanes at this site, with all but its message.
  Finding finding_at(Kind kind, const WarpState& warp, const Site& site, LaneMask lanes) const;

  void note_unchecked(std::string reason, std::string remedy) const;

  // Each of these ends the launch.
  [[noreturn]] void end(LaunchStatus status, Finding finding);
  [[noreturn]] void trap(const WarpState& warp, const Site& site, LaneMask lanes,
                         std::string message);
  [[noreturn]] void time_out(const WarpState& warp, const Site& site, LaneMask lanes);
  [[noreturn]] void give_up(std::string reason, std::string remedy) const;
  [[noreturn]] void give_up_at(const Site& site, std::string_view why) const;

  const MachineOptions options;
  const Limits limits;
  GlobalMemory& memory;
  shadow::Journal& journal;
  std::vector<Checker*> checkers;

  Kernel* kernel = nullptr;
  LaunchConfig config;
  Dim3 cluster_size{};
  Dim3 cluster_count{};
  std::byte* parameters = nullptr;
  std::uint64_t grid_id = 0;
  std::uint64_t grid_workspace = 0;  // where a cooperative grid synchronizes
  std::uint64_t heap_bytes = 0;      // that kernels have allocated and not freed

  std::uint64_t instructions = 0;
  Clock clock;
  Progress progress;
  FaultLog faults;
  DeadlockWitness witness;

  // Of the instruction that is running, by footprint.
  std::array<Row<std::byte*>, kMaxFootprints> pointers{};
  std::array<LaneMask, kMaxFootprints> refused{};

  std::vector<Cluster*> running;
  Pool<Cluster> clusters;
  Pool<Block> blocks;
  Pool<Activation> activations;
  Storage gathered_rows;

 private:
  void prepare_grid_workspace();

  Storage parameter_storage_;
};

// For the handlers of strong reads and failed waits. `place` is what the first lane read.
void note_poll(WarpState& warp, const Op& op, LaneMask lanes, const std::byte* place);

// For the handlers of writes.
inline void note_write(WarpState& warp) {
  if (warp.last_space != ptx::Space::Local) warp.launch->progress.note_change();
}

}  // namespace tilefuzz::cpu
