// The rarer forms of barriers, for the programs of this folder.
#pragma once

#include "../pipeline/instructions.cuh"

// Waits at a named barrier, and returns how many threads came.
__device__ __forceinline__ int named_count(int id, int threads) {
  int count;
  asm volatile("{ .reg .pred p; setp.eq.u32 p, 0, 0; bar.red.popc.u32 %0, %1, %2, p; }"
               : "=r"(count)
               : "r"(id), "r"(threads)
               : "memory");
  return count;
}

__device__ __forceinline__ void arrive_without_completing(Mbarrier& barrier) {
  asm volatile("{ .reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [%0], 1; }"
               :
               : "r"(shared_address(&barrier))
               : "memory");
}

// By generic address, which may lie in another block.
__device__ __forceinline__ bool test_wait(const Mbarrier* barrier, int parity) {
  std::uint32_t over;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(over)
               : "l"(barrier), "r"(parity)
               : "memory");
  return over != 0;
}
