// Bulk copies and mbarriers, for the programs of this folder.
#pragma once

#include "../program.cuh"

// The whole block makes its shared writes visible to bulk copies.
__device__ __forceinline__ void publish_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

// Starts a phase that ends when `bytes` have arrived.
__device__ __forceinline__ void expect_bytes(void* barrier, int bytes) {
  const std::uint32_t at = shared_address(barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(at) : "memory");
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at), "r"(bytes) : "memory");
}

// It gives up in the end, so that a faulty program cannot hang a GPU when it runs unchecked.
__device__ __forceinline__ void wait_for(void* barrier) {
  std::uint32_t over = 0;
#pragma unroll 1
  for (int tries = 0; tries < 4096 && !over; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(over)
                 : "r"(shared_address(barrier))
                 : "memory");
  }
}

__device__ __forceinline__ void finish_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

// Each of these runs its copy to the end, and is for a block of one thread.

__device__ __forceinline__ void bulk_load(void* to, const void* from, int bytes, void* barrier) {
  expect_bytes(barrier, bytes);
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(barrier))
               : "memory");
  wait_for(barrier);
}

__device__ __forceinline__ void bulk_store(void* to, const void* from, int bytes) {
  publish_shared();
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :
               : "l"(to), "r"(shared_address(from)), "r"(bytes)
               : "memory");
  finish_stores();
}

__device__ __forceinline__ void bulk_add(int* to, const int* from, int bytes) {
  publish_shared();
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;"
               :
               : "l"(to), "r"(shared_address(from)), "r"(bytes)
               : "memory");
  finish_stores();
}
