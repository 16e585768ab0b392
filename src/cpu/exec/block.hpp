// A running block and the cluster it belongs to, with the barriers of each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "cpu/exec/limits.hpp"
#include "cpu/exec/storage.hpp"
#include "cpu/exec/warp_state.hpp"

namespace tilefuzz::cpu {

struct Cluster;

constexpr std::uint32_t kBarriersPerBlock = 16;

// Arrival is by warp (PTX ISA 9.7.13.1).
struct Barrier {
  std::uint32_t expected_warps = 0;  // 0 for all that live
  std::uint32_t arrived_warps = 0;
  std::uint32_t waiting = 0;  // bit i: warp i
  BarrierTally tally;
};

struct BarrierArrival {
  std::uint32_t barrier = 0;
  std::uint32_t expected_threads = 0;  // 0 for the whole block
  bool waits = true;
  LaneMask votes = 0;
};

struct Block {
  void start(Launch& launch, Cluster& home, const Dim3& index_in_cluster);

  void arrive(WarpState& warp, const Site& site, const BarrierArrival& arrival);
  void note_exit(WarpState& warp, LaneMask lanes);

  Cluster* cluster = nullptr;
  Dim3 index{};
  Dim3 cluster_index{};  // its place within the cluster
  std::uint32_t rank = 0;
  std::uint32_t sm = 0;
  std::byte* shared = nullptr;  // kSharedSpanBytes
  std::vector<WarpState> warps;
  std::uint32_t warp_count = 0;
  std::uint32_t live_warps = 0;  // bit i: warp i
  std::array<Barrier, kBarriersPerBlock> barriers{};

 private:
  void clear_shared(const Launch& launch);
  void release_if_complete(Barrier& barrier);

  Storage shared_storage_;
};

// A copy that will credit an mbarrier. It moves when a wait on that barrier would otherwise fail.
struct PendingLoad {
  const std::byte* mbarrier = nullptr;
  std::function<void()> finish;
};

// A launch with no clusters has one block in each. Shared memory lasts as long as the cluster.
struct Cluster {
  void start(Launch& launch, std::uint64_t number);
  bool has_finished() const { return live_threads == 0; }

  void arrive(WarpState& warp, LaneMask lanes);
  void note_exit(WarpState& warp, LaneMask lanes);

  void issue(PendingLoad load);
  // Those that credit `mbarrier`, or all of them if it is null. True if there were any.
  bool finish_loads(const std::byte* mbarrier);

  Dim3 index{};
  std::vector<Block*> blocks;  // by rank
  std::uint32_t live_threads = 0;
  std::uint32_t threads_to_arrive = 0;  // at the cluster barrier

 private:
  void release_if_complete();

  std::vector<PendingLoad> loads_;
};

}  // namespace tilefuzz::cpu
