// What the blocks of a cluster do together: barriers, a pair's loads, and launch control (sm_100).
#pragma once

#include <cuda.h>

#include <cstdint>

#include "mbarrier.cuh"

__device__ __forceinline__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of block `rank`.
__device__ __forceinline__ std::uint32_t address_in_block(int rank, const void* own) {
  std::uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(own)), "r"(rank));
  return address;
}

// clang-format off
__device__ __forceinline__ void arrive_in_block(int rank, Mbarrier& barrier) {
  asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];"
               :: "r"(address_in_block(rank, &barrier)) : "memory");
}

__device__ __forceinline__ void arrive_and_expect_in_block(int rank, Mbarrier& barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [%0], %1;"
               :: "r"(address_in_block(rank, &barrier)), "r"(bytes) : "memory");
}

// As Mbarrier::wait, for a barrier at which other blocks arrive.
__device__ __forceinline__ void wait_for_cluster(Mbarrier& barrier, int parity) {
  std::uint32_t over;
  do {  // NOLINT(bugprone-infinite-loop): the asm statement writes `over`.
    asm volatile("{ .reg .pred over;\n"
                 "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 over, [%1], %2;\n"
                 "selp.u32 %0, 1, 0, over; }"
                 : "=r"(over) : "r"(shared_address(&barrier)), "r"(parity) : "memory");
  } while (over == 0);
}

// As tma_load, in a cluster of two. The bytes count at the barrier of block 0.
__device__ __forceinline__ void tma_load_for_pair(void* tile, const CUtensorMap* map, int x, int y,
                                                  Mbarrier& barrier) {
  asm volatile("cp.async.bulk.tensor.2d.cta_group::2.shared::cluster.global"
               ".mbarrier::complete_tx::bytes [%0], [%1, {%3, %4}], [%2];"
               :: "r"(shared_address(tile)), "l"(map), "r"(address_in_block(0, &barrier)),
                  "r"(x), "r"(y) : "memory");
}

// The answer to a request for the work of a cluster that has not started.
struct alignas(16) CancelReply {
  static constexpr int kNone = -1;

  // Every block of the cluster gets the reply, and must expect its bytes.
  __device__ __forceinline__ void request(Mbarrier& barrier) {
    asm volatile("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes"
                 ".multicast::cluster::all.b128 [%0], [%1];"
                 :: "r"(shared_address(this)), "r"(shared_address(&barrier)) : "memory");
  }

  // The blockIdx.x of the canceled cluster's first block, or kNone.
  __device__ __forceinline__ int first_block() const {
    int block = kNone;
    asm volatile("{ .reg .b128 reply; .reg .pred canceled; ld.shared.b128 reply, [%1];\n"
                 "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 canceled, reply;\n"
                 "@canceled clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 "
                 "%0, reply; }"
                 : "+r"(block) : "r"(shared_address(this)) : "memory");
    return block;
  }

  std::uint8_t bytes[16];
};
// clang-format on
