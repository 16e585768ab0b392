#include "cpu/exec/block.hpp"

#include <algorithm>
#include <bit>

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {
namespace {

// Bounds the memory that a kernel takes if it never waits.
constexpr std::size_t kMostLoadsInFlight = 4096;

constexpr std::uint32_t low_bits(std::uint64_t count) {
  return count >= kWarpSize ? ~0U : (1U << count) - 1;
}

}  // namespace

void Block::start(Launch& launch, Cluster& home, const Dim3& index_in_cluster) {
  cluster = &home;
  cluster_index = index_in_cluster;
  for (std::size_t d = 0; d < index.size(); ++d) {
    index[d] = home.index[d] * launch.cluster_size[d] + cluster_index[d];
  }
  // What is aligned in shared memory is then aligned on the host too, and crosses no page.
  shared = shared_storage_.reserve(kPageBytes + kSharedSpanBytes * (1 + sizeof(Mark)));
  shared += bytes_left_in_page(shared);
  shared_marks = reinterpret_cast<Mark*>(shared + kSharedSpanBytes);
  clear_shared(launch);
  barriers = {};
  ledgers.clear();

  const std::uint64_t threads = volume(launch.config.block);
  warp_count = static_cast<std::uint32_t>((threads + kWarpSize - 1) / kWarpSize);
  live_warps = low_bits(warp_count);
  if (warps.size() < warp_count) warps.resize(warp_count);
  launch.tell(&Checker::on_block_begin, launch, *this);
  for (std::uint64_t i = 0; i < warp_count; ++i) {
    warps[i].start(launch, *this, static_cast<int>(i), low_bits(threads - i * kWarpSize));
  }
}

// Zeroes keep a run the same whatever ran before it.
void Block::clear_shared(const Launch& launch) {
  for (const shadow::Object& object : launch.kernel->shared.objects) {
    std::fill_n(shared + object.bounds.base, object.bounds.size_bytes, std::byte{});
  }
}

void Block::arrive(WarpState& warp, const Op& op, const BarrierArrival& arrival) {
  warp.launch->tell(&Checker::on_barrier_arrival, Step{warp, op, warp.live}, arrival);
  const std::uint32_t id = arrival.barrier % kBarriersPerBlock;
  Barrier& barrier = barriers[id];
  barrier.expected_warps = (arrival.expected_threads + kWarpSize - 1) / kWarpSize;
  ++barrier.arrived_warps;
  barrier.tally.threads += std::popcount(warp.live);
  barrier.tally.true_threads += std::popcount(arrival.votes & warp.live);
  if (arrival.waits) {
    barrier.waiting |= 1U << warp.index;
    warp.held_at = {id, warp.activation, op.site->op};
  }
  release_if_complete(barrier);
}

void Block::release_if_complete(Barrier& barrier) {
  // Exited threads never block.
  const bool has_all_that_live =
      barrier.waiting == live_warps && barrier.expected_warps <= warp_count;
  if (!barrier.has_its_count() && !has_all_that_live) return;
  warps[0].launch->tell(&Checker::on_barrier_release, *this, &barrier - barriers.data());
  for (const int waiting : EachLane(barrier.waiting)) {
    warps[waiting].held_at.reset();
    warps[waiting].tally = barrier.tally;
  }
  barrier = {};
}

void Block::note_exit(WarpState& warp, LaneMask lanes) {
  cluster->note_exit(warp, lanes);
  if (warp.live != 0) return;
  live_warps &= ~(1U << warp.index);
  wake_warpgroup(warp);
  for (Barrier& barrier : barriers) {
    if (barrier.waiting != 0) release_if_complete(barrier);
  }
}

std::uint32_t Block::warpgroup_of(const WarpState& warp) const {
  return low_bits(kWarpsPerGroup) << (warp.index / kWarpsPerGroup * kWarpsPerGroup) &
         low_bits(warp_count);
}

std::uint32_t Block::warps_behind(const WarpState& warp, std::uint32_t groups) const {
  std::uint32_t behind = 0;
  for (const int other : EachLane(warpgroup_of(warp) & live_warps)) {
    if (warps[other].wgmma_groups < groups) behind |= 1U << other;
  }
  return behind;
}

void Block::wake_warpgroup(const WarpState& warp) {
  for (const int other : EachLane(warpgroup_of(warp) & live_warps))
    warps[other].wake(Wait::Warpgroup);
}

void Cluster::start(Launch& launch, std::uint64_t number) {
  index = unflattened(number, launch.cluster_count);
  const std::uint64_t size = volume(launch.cluster_size);
  live_threads = threads_to_arrive = size * volume(launch.config.block);
  loads_.clear();
  blocks.clear();
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    Block& block = *blocks.emplace_back(&launch.blocks.take());
    block.rank = rank;
    block.number = static_cast<std::uint32_t>(number * size + rank);
    if (block.shared == nullptr) block.seat = launch.seats++;
    block.sm = (number * size + rank) % launch.config.sm_count;
    block.start(launch, *this, unflattened(rank, launch.cluster_size));
  }
}

void Cluster::arrive(WarpState& warp, LaneMask lanes) {
  threads_to_arrive -= std::popcount(lanes & ~warp.at_cluster_barrier);
  warp.at_cluster_barrier |= lanes;
  release_if_complete(*warp.launch);
}

void Cluster::note_exit(WarpState& warp, LaneMask lanes) {
  live_threads -= std::popcount(lanes);
  threads_to_arrive -= std::popcount(lanes & ~warp.at_cluster_barrier);
  if (live_threads == 0) {
    finish_loads(nullptr);
    warp.launch->tell(&Checker::on_cluster_end, *warp.launch, *this);
  } else {
    release_if_complete(*warp.launch);
  }
}

void Cluster::release_if_complete(const Launch& launch) {
  if (threads_to_arrive != 0) return;
  launch.tell(&Checker::on_cluster_release, *this);
  threads_to_arrive = live_threads;
  for (Block* block : blocks) {
    for (const int live : EachLane(block->live_warps)) {
      block->warps[live].at_cluster_barrier = 0;
      block->warps[live].wake(Wait::ClusterBarrier);
    }
  }
}

void Cluster::issue(PendingLoad load) {
  if (loads_.size() == kMostLoadsInFlight) finish_loads(nullptr);
  loads_.push_back(std::move(load));
}

bool Cluster::finish_loads(const std::byte* mbarrier) {
  const auto is_due = [&](const PendingLoad& load) {
    return mbarrier == nullptr || load.mbarrier == mbarrier;
  };
  for (const PendingLoad& load : loads_) {
    if (is_due(load)) load.finish();
  }
  return std::erase_if(loads_, is_due) != 0;
}

}  // namespace tilefuzz::cpu
