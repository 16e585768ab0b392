// Barriers in shared memory that count arrivals and bytes (sm_90).
#pragma once

#include <cstdint>

#include "shared_tile.cuh"

// Orders this thread's ordinary shared writes before later copies by the TMA unit.
__device__ __forceinline__ void fence_proxy_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

struct Mbarrier {
  // Follow this with fence_proxy_async and a block barrier.
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                 "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  // Arrives, and keeps the phase open until copies have delivered `bytes`.
  __device__ void arrive_and_expect(int bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  // Whether the phase of this parity is over. A fresh barrier is in phase 0, and counts parity 1 as
  // over.
  __device__ bool try_wait(int parity) {
    std::uint32_t over;
    asm volatile(
        "{ .reg .pred over;\n"
        "mbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2;\n"
        "selp.u32 %0, 1, 0, over; }"
        : "=r"(over)
        : "r"(shared_address(this)), "r"(parity)
        : "memory");
    return over != 0;
  }

  __device__ void wait(int parity) {
    while (!try_wait(parity)) {
    }
  }

  std::uint64_t state;
};

// One thread's place in a ring of stages. The producer and the consumers each walk all of it.
struct Ring {
  __device__ void advance() {
    if (++stage < stages) return;
    stage = 0;
    parity ^= 1;
  }

  int stages;
  int stage = 0;
  int parity = 0;
};
