// Matrix instructions, for the programs of this folder. A lane names a row of four ints, and holds int L % 4 of
// row L / 4 of each matrix.
#pragma once

#include "../program.cuh"

__device__ __forceinline__ int ldmatrix_x1(const void* row) {
  int r;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(r) : "r"(shared_address(row)) : "memory");
  return r;
}

__device__ __forceinline__ int2 ldmatrix_x2(const void* row) {
  int2 r;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(r.x), "=r"(r.y)
               : "r"(shared_address(row))
               : "memory");
  return r;
}

__device__ __forceinline__ int4 ldmatrix_x4(const void* row) {
  int4 r;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
               : "r"(shared_address(row))
               : "memory");
  return r;
}

__device__ __forceinline__ void stmatrix_x2(void* row, int first, int second) {
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};"
               :
               : "r"(shared_address(row)), "r"(first), "r"(second)
               : "memory");
}

// Loads 16x16 floats and returns the first of this lane's eight.
__device__ __forceinline__ float wmma_load(const void* matrix, int stride) {
  float r[8];
  asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8], %9;"
               : "=f"(r[0]), "=f"(r[1]), "=f"(r[2]), "=f"(r[3]), "=f"(r[4]), "=f"(r[5]), "=f"(r[6]), "=f"(r[7])
               : "l"(matrix), "r"(stride)
               : "memory");
  return r[0];
}

// Fills 16x16 floats with one value.
__device__ __forceinline__ void wmma_fill(void* matrix, int stride, float value) {
  asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.f32 [%0], {%2, %2, %2, %2, %2, %2, %2, %2}, %1;"
               :
               : "l"(matrix), "r"(stride), "f"(value)
               : "memory");
}

// The whole block fills a tile with halves that are 1, and makes them visible to wgmma.
__device__ __forceinline__ void fill_with_ones(int* tile, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = 0x3c003c00;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

constexpr std::uint64_t kSwizzle128 = std::uint64_t{1} << 62;

// A K-major operand whose groups of eight rows lie `stride_bytes` apart, and whose halves of K lie 128 apart.
__device__ __forceinline__ std::uint64_t descriptor(const void* tile, std::uint64_t stride_bytes) {
  return (shared_address(tile) & 0x3ffff) >> 4 | std::uint64_t{128 >> 4} << 16 | stride_bytes >> 4 << 32;
}

// Multiplies 64x16 by 16x8 halves and returns the first of this thread's four sums.
__device__ __forceinline__ float wgmma_64x8(std::uint64_t a, std::uint64_t b) {
  float d[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(a), "l"(b)
      : "memory");
  return d[0];
}
