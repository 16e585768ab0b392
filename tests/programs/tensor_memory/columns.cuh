// Tensor memory for a block of four warps, and a product whose every sum is 32.
#pragma once

#include "../barriers.cuh"

constexpr int kTensorLanes = 128;
constexpr int kSumOfOnes = 32;

// The whole block calls these two.
__device__ __forceinline__ std::uint32_t allocate_columns(int columns) {
  __shared__ std::uint32_t address;
  if (warp_id() == 0) {
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
                 :
                 : "r"(shared_address(&address)), "r"(columns)
                 : "memory");
  }
  __syncthreads();
  return address;
}

__device__ __forceinline__ void free_columns(std::uint32_t address, int columns) {
  __syncthreads();
  if (warp_id() == 0)
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(address), "r"(columns) : "memory");
}

__device__ __forceinline__ std::uint32_t in_quarter(int quarter, std::uint32_t address) {
  return address + (quarter * 32 << 16);
}

__device__ __forceinline__ int load_cell(std::uint32_t address) {
  int cell;
  __syncwarp();
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(cell) : "r"(address) : "memory");
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
  return cell;
}

__device__ __forceinline__ void store_cell(std::uint32_t address, int cell) {
  asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(address), "r"(cell) : "memory");
  asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
}

// 128 rows of 32 bytes, which serve as both operands.
struct alignas(128) Ones {
  // The whole block calls this.
  __device__ __forceinline__ void fill() {
    for (int i = threadIdx.x; i < kWords; i += blockDim.x) words[i] = 0x01010101;
    proxy_fence();
    __syncthreads();
  }

  // One thread starts 128 x 8 sums of ints.
  __device__ __forceinline__ void multiply(std::uint32_t sums, bool accumulates) const {
    constexpr std::uint32_t kInstruction = 128 / 16 << 24 | 1 << 17 | 2 << 4;
    constexpr std::uint64_t kUnswizzled = 1ULL << 46 | 256ULL / 16 << 32 | 128 / 16 << 16;
    const std::uint64_t operand = kUnswizzled | (shared_address(this) & 0x3ffff) / 16;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %1, %2, p; }"
                 :
                 : "r"(sums), "l"(operand), "r"(kInstruction), "r"(int{accumulates})
                 : "memory");
  }

  static constexpr int kWords = kTensorLanes * kSumOfOnes / 4;
  std::uint32_t words[kWords];
};

__device__ __forceinline__ void commit_products(Mbarrier& done) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
               :
               : "r"(shared_address(&done))
               : "memory");
}
