// Asynchronous copies from global to shared memory (sm_80).
#pragma once

#include "matrix.cuh"
#include "shared_tile.cuh"

// Writes BYTES bytes: `source_bytes` from `from`, then zeros.
template <int BYTES>
__device__ __forceinline__ void cp_async(void* to, const void* from, int source_bytes) {
  if constexpr (BYTES == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(source_bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)),
                 "l"(from), "n"(BYTES), "r"(source_bytes)
                 : "memory");
  }
}

__device__ __forceinline__ void cp_async_commit() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all of this thread's groups but the newest PENDING.
template <int PENDING>
__device__ __forceinline__ void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// Like SharedTile::load, but it only starts the copies. Each row of `from` is BYTES-aligned.
template <int BYTES, class T>
__device__ __forceinline__ void load_async(const SharedTile<T>& tile, const Matrix<const T>& from,
                                           int row0, int col0) {
  constexpr int kStep = BYTES / sizeof(T);
  for (int i = threadIdx.x * kStep; i < tile.rows * tile.cols; i += blockDim.x * kStep) {
    const int row = row0 + i / tile.cols;
    const int col = col0 + i % tile.cols;
    const int inside = from.contains(row, col) ? min(kStep, from.cols - col) : 0;
    cp_async<BYTES>(&tile(row - row0, col - col0), from.data + row * from.pitch + col,
                    inside * sizeof(T));
  }
}
