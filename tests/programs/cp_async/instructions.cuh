// cp.async, for the programs of this folder.
#pragma once

#include "../program.cuh"

// Writes BYTES bytes, `source_bytes` from `from` and then zeros, and waits for them.
template <int BYTES>
__device__ __forceinline__ void cp_async(void* to, const void* from, int source_bytes = BYTES) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)), "l"(from), "n"(BYTES),
               "r"(source_bytes)
               : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
}
