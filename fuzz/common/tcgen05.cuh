// Tensor memory, and the matrix products that keep their sums there (sm_100).
//
// BLOCKS is 1, or 2 for a pair of blocks that works as one. A kernel keeps to one value.
#pragma once

#include <cstdint>

#include "mbarrier.cuh"
#include "wgmma.cuh"

constexpr int kTensorLanes = 128;
constexpr int kTcgen05K = 16;
// The columns that one load or store moves.
constexpr int kPieceColumns = 16;

// The smallest allocation that holds this many columns.
__host__ __device__ constexpr int allocation_for(int columns) {
  int allocation = 32;
  while (allocation < columns) allocation *= 2;
  return allocation;
}

// One whole warp of each block calls these two. `address` is in shared memory.
template <int BLOCKS>
__device__ __forceinline__ void tensor_allocate(std::uint32_t& address, int columns) {
  asm volatile("tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(
                   shared_address(&address)),
               "r"(columns), "n"(BLOCKS)
               : "memory");
  asm volatile("tcgen05.relinquish_alloc_permit.cta_group::%0.sync.aligned;" ::"n"(BLOCKS));
}

template <int BLOCKS>
__device__ __forceinline__ void tensor_free(std::uint32_t address, int columns) {
  asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;" ::"r"(address),
               "r"(columns), "n"(BLOCKS)
               : "memory");
}

// The 32 lanes that this warp can reach, from the column of `address` on.
__device__ __forceinline__ std::uint32_t own_quarter(std::uint32_t address) {
  return address + (threadIdx.x % kTensorLanes / kWarpSize * kWarpSize << 16);
}

// The manual wants these around whatever hands tensor memory from one thread to another.
__device__ __forceinline__ void tensor_fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

__device__ __forceinline__ void tensor_fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

__device__ __forceinline__ void tensor_sync_block() {
  tensor_fence_before_sync();
  __syncthreads();
  tensor_fence_after_sync();
}

// A whole warp starts these, and each thread moves the cells of its own lane.
// clang-format off
__device__ __forceinline__ void tensor_load(float (&v)[kPieceColumns], std::uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];"
               : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3]),
                 "=f"(v[4]), "=f"(v[5]), "=f"(v[6]), "=f"(v[7]),
                 "=f"(v[8]), "=f"(v[9]), "=f"(v[10]), "=f"(v[11]),
                 "=f"(v[12]), "=f"(v[13]), "=f"(v[14]), "=f"(v[15])
               : "r"(address) : "memory");
}

__device__ __forceinline__ void tensor_store(std::uint32_t address, std::uint32_t cell) {
  asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};"
               :: "r"(address), "r"(cell) : "memory");
}
// clang-format on

__device__ __forceinline__ void tensor_finish_loads() {
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void tensor_finish_stores() {
  asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
}

// Writes a thread's sums to one row from `col0` on, as far as the matrix reaches.
__device__ __forceinline__ void store_piece(const Matrix<float>& to, int row, int col0,
                                            const float (&sums)[kPieceColumns]) {
#pragma unroll
  for (int i = 0; i < kPieceColumns; ++i) {
    if (to.contains(row, col0 + i)) to(row, col0 + i) = sums[i];
  }
}

// A whole warp copies its quarter of an accumulator. Each thread gives the row of its lane.
__device__ __forceinline__ void store_accumulator(const Matrix<float>& to, int row, int col0,
                                                  std::uint32_t accumulator, int columns) {
#pragma unroll 1
  for (int column = 0; column < columns; column += kPieceColumns) {
    float sums[kPieceColumns];
    tensor_load(sums, own_quarter(accumulator) + column);
    tensor_finish_loads();
    store_piece(to, row, col0 + column, sums);
  }
}

// As wgmma_descriptor, with the bit that marks this generation (PTX ISA 9.7.16.4.1).
template <int ROW_BYTES>
__device__ __forceinline__ std::uint64_t tcgen05_descriptor(const void* start) {
  return wgmma_descriptor<ROW_BYTES>(start) | std::uint64_t{1} << 46;
}

// The part of an instruction descriptor that gives the size of D (PTX ISA 9.7.16.4.2).
__device__ constexpr std::uint32_t tcgen05_shape(int m, int n) {
  return m / 16 << 24 | n / 8 << 17;
}

// The part that makes D's elements floats, in a product with no scales.
constexpr std::uint32_t kFloatSums = 1 << 4;

// One thread starts d (m x n, float) = a (m x 16, half) * transposed b (n x 16, half), plus d if it
// `accumulates`. Each block of a pair holds half the rows of all three.
template <int BLOCKS>
__device__ __forceinline__ void tcgen05_mma(std::uint32_t d, std::uint64_t a, std::uint64_t b,
                                            std::uint32_t shape, bool accumulates) {
  asm volatile(
      "{ .reg .pred accumulates; setp.ne.u32 accumulates, %4, 0;\n"
      "tcgen05.mma.cta_group::%5.kind::f16 [%0], %1, %2, %3, accumulates; }" ::"r"(d),
      "l"(a), "l"(b), "r"(shape | kFloatSums), "r"(int{accumulates}), "n"(BLOCKS)
      : "memory");
}

// Arrives, in each block, once all the products that this thread has started are done.
template <int BLOCKS>
__device__ __forceinline__ void tcgen05_commit(Mbarrier& barrier) {
  // clang-format off
  if constexpr (BLOCKS == 1) {
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
                 :: "r"(shared_address(&barrier)) : "memory");
  } else {
    constexpr std::uint16_t kBothBlocks = 0b11;
    asm volatile("tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster"
                 ".multicast::cluster.b64 [%0], %1;"
                 :: "r"(shared_address(&barrier)), "h"(kBothBlocks) : "memory");
  }
  // clang-format on
}

// Every thread of some warps waits for a commit, and may then use tensor memory.
__device__ __forceinline__ void tcgen05_await(Mbarrier& barrier, int parity) {
  barrier.wait(parity);
  __syncwarp();  // Lanes may leave the wait apart, and a load needs the whole warp.
  tensor_fence_after_sync();
}
