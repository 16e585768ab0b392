// Tensor copies between global and shared memory (sm_90). In coordinates, x is the innermost.
#pragma once

#include <cuda.h>

#include "mbarrier.cuh"
#include "shared_tile.cuh"

// Starts to load the box at `at`. Elements outside the tensor arrive as zeros, and count as bytes.
template <int RANK>
__device__ __forceinline__ void tma_load(void* tile, const CUtensorMap* map, int3 at,
                                         Mbarrier& barrier) {
  static_assert(RANK >= 1 && RANK <= 3);
  const std::uint32_t to = shared_address(tile);
  const std::uint32_t arrival = shared_address(&barrier);
  // clang-format off
  if constexpr (RANK == 1) {
    asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%3}], [%2];"
                 :: "r"(to), "l"(map), "r"(arrival), "r"(at.x) : "memory");
  } else if constexpr (RANK == 2) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%3, %4}], [%2];"
                 :: "r"(to), "l"(map), "r"(arrival), "r"(at.x), "r"(at.y) : "memory");
  } else {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%3, %4, %5}], [%2];"
                 :: "r"(to), "l"(map), "r"(arrival), "r"(at.x), "r"(at.y), "r"(at.z) : "memory");
  }
  // clang-format on
}

// Starts to store the box at `at`.
template <int RANK>
__device__ __forceinline__ void tma_store(const CUtensorMap* map, int3 at, const void* tile) {
  static_assert(RANK >= 1 && RANK <= 3);
  const std::uint32_t from = shared_address(tile);
  // clang-format off
  if constexpr (RANK == 1) {
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%2}], [%1];"
                 :: "l"(map), "r"(from), "r"(at.x) : "memory");
  } else if constexpr (RANK == 2) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %3}], [%1];"
                 :: "l"(map), "r"(from), "r"(at.x), "r"(at.y) : "memory");
  } else {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2, %3, %4}], [%1];"
                 :: "l"(map), "r"(from), "r"(at.x), "r"(at.y), "r"(at.z) : "memory");
  }
  // clang-format on
}

// Waits for every store that this thread has started. A block must not exit before that.
__device__ __forceinline__ void tma_finish_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}
