// Named barriers, cluster barriers and mbarriers.
#pragma once

#include "program.cuh"

constexpr unsigned kAllLanes = 0xffffffff;

__device__ __forceinline__ int lane_id() { return threadIdx.x % 32; }
__device__ __forceinline__ int warp_id() { return threadIdx.x / 32; }
__device__ __forceinline__ int thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ void named_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ __forceinline__ void named_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ __forceinline__ void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
__device__ __forceinline__ void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

__device__ __forceinline__ void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

// The same variable in the other block of a cluster of two.
template <class T>
__device__ __forceinline__ T* in_peer(T* variable) {
  return static_cast<T*>(__cluster_map_shared_rank(variable, blockIdx.x % 2 ^ 1));
}

__device__ __forceinline__ std::uint32_t peer_address(const void* variable) {
  std::uint32_t at;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(at) : "r"(shared_address(variable)), "r"(blockIdx.x % 2 ^ 1));
  return at;
}

__device__ __forceinline__ void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

struct Mbarrier {
  __device__ __forceinline__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  // The whole block calls this, and may then use the barrier.
  __device__ __forceinline__ void set_up(int arrivals) {
    if (threadIdx.x == 0) {
      init(arrivals);
      proxy_fence();
    }
    __syncthreads();
  }

  __device__ __forceinline__ void invalidate() {
    asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
  }

  __device__ __forceinline__ void arrive(int count = 1) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(count) : "memory");
  }

  // At block scope, which is how CUTLASS does it.
  __device__ __forceinline__ void arrive_in_peer() {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(peer_address(this)) : "memory");
  }

  __device__ __forceinline__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  __device__ __forceinline__ bool try_wait(int parity) {
    std::uint32_t over;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(over)
                 : "r"(shared_address(this)), "r"(parity)
                 : "memory");
    return over != 0;
  }

  __device__ __forceinline__ void wait(int parity) {
    while (!try_wait(parity)) {
    }
  }

  std::uint64_t state;
};
