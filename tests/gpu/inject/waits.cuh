// Waits that nothing ends until their time is up (sm_90).
#pragma once

#include <cstdint>

#include "../../../fuzz/common/wgmma.cuh"

constexpr std::uint64_t kSecondNs = 1'000'000'000;
constexpr std::uint64_t kGiveUpNs = 20 * kSecondNs;

__device__ __forceinline__ std::uint64_t now_ns() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Returns the barrier's shared address.
__device__ __forceinline__ unsigned make_mbarrier(int arrivals) {
  __shared__ std::uint64_t barrier;
  const auto at = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at), "r"(arrivals));
  __syncthreads();
  return at;
}

__device__ __forceinline__ void arrive(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
}

template <bool SUSPENDS>
__device__ __forceinline__ bool is_over(unsigned barrier) {
  unsigned over;
  // clang-format off
  if (SUSPENDS) {  // NOLINT(bugprone-branch-clone): it does not compare assembly
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, 200000000;"
                 "selp.u32 %0, 1, 0, p; }" : "=r"(over) : "r"(barrier) : "memory");
  } else {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.u32 %0, 1, 0, p; }" : "=r"(over) : "r"(barrier) : "memory");
  }
  // clang-format on
  return over != 0;
}

template <bool SUSPENDS = false>
__global__ void await_phase(int arrivals, int bytes) {
  const unsigned barrier = make_mbarrier(arrivals);
  arrive(barrier, threadIdx.x == 0 ? bytes : 0);
  const std::uint64_t end = now_ns() + kGiveUpNs;
  while (!is_over<SUSPENDS>(barrier) && now_ns() < end) continue;  // in await_phase
}

// Stopping it ends warps whose products are still in flight.
__global__ void await_while_multiplying(float* out) {
  __shared__ __align__(1024) std::uint8_t tile[kWgmmaM * 128];
  const unsigned barrier = make_mbarrier(1);
  float sums[32] = {};
  wgmma_begin(sums);
  wgmma(sums, wgmma_descriptor<128>(tile), wgmma_descriptor<128>(tile));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  const std::uint64_t end = now_ns() + kGiveUpNs;
  while (!is_over<false>(barrier) && now_ns() < end) continue;  // in await_while_multiplying
  wgmma_finish(sums);
  if (out != nullptr) out[threadIdx.x] = sums[0];
}

__global__ void await_slow_producer() {
  const unsigned barrier = make_mbarrier(32);
  const std::uint64_t start = now_ns();
  if (threadIdx.x < 32) {
    while (now_ns() < start + kSecondNs) continue;
    arrive(barrier, 0);
  }
  while (!is_over<false>(barrier) && now_ns() < start + kGiveUpNs) continue;
}

__device__ int lock = 0;

__global__ void take_lock() {
  const std::uint64_t end = now_ns() + kGiveUpNs;
  while (atomicCAS(&lock, 0, 1) != 0 && now_ns() < end) continue;  // in take_lock
}

// About 2^DEPTH milliseconds with no loop, and so with no poll.
template <int DEPTH>
__device__ __noinline__ void sleep_unseen() {
  if constexpr (DEPTH == 0) {
    __nanosleep(1'000'000);
  } else {
    sleep_unseen<DEPTH - 1>();
    sleep_unseen<DEPTH - 1>();
  }
}

__global__ void meet_at_named_barrier() {
  if (threadIdx.x >= 64) sleep_unseen<15>();
  asm volatile("bar.sync 1, 96;");  // in meet_at_named_barrier
}

__global__ void __cluster_dims__(2) meet_in_cluster() {
  if (blockIdx.x == 1) sleep_unseen<15>();
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");  // in meet_in_cluster
}
