// Asynchronous matrix products by a group of four warps, with operands in shared memory (sm_90a).
#pragma once

#include <cstdint>

#include "shared_tile.cuh"

constexpr int kWarpgroupSize = 4 * kWarpSize;
constexpr int kWgmmaM = 64;
constexpr int kWgmmaK = 16;

// Describes a K-major operand in a swizzled tile (PTX ISA 9.7.15.5.1.2). `start` lies in the first
// row of a group of eight, as if there were no swizzle.
template <int ROW_BYTES>
__device__ __forceinline__ std::uint64_t wgmma_descriptor(const void* start) {
  static_assert(ROW_BYTES == 32 || ROW_BYTES == 64 || ROW_BYTES == 128);
  constexpr std::uint64_t kUnusedLeadingOffset = 1;
  constexpr std::uint64_t kStrideOffset = 8 * ROW_BYTES / kChunkBytes;
  constexpr std::uint64_t kSwizzle = ROW_BYTES == 128 ? 1 : ROW_BYTES == 64 ? 2 : 3;
  return (shared_address(start) & 0x3ffff) / kChunkBytes | kUnusedLeadingOffset << 16 |
         kStrideOffset << 32 | kSwizzle << 62;
}

// Keeps the compiler from moving uses of the sums across this point.
template <int COUNT>
__device__ __forceinline__ void pin_registers(float (&sums)[COUNT]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

template <int COUNT>
__device__ __forceinline__ void wgmma_begin(float (&sums)[COUNT]) {
  pin_registers(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// Waits for the products since wgmma_begin. Until then they own the sums and their operands.
template <int COUNT>
__device__ __forceinline__ void wgmma_finish(float (&sums)[COUNT]) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin_registers(sums);
}

// Each starts d (64xN, float) += a (64x16, half) * transposed b (Nx16, half). A thread holds N / 2
// sums: for each eight columns, four that are laid out like those of mma_16x8x16.
// clang-format off
__device__ __forceinline__ void wgmma(float (&d)[4], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
               "{%0, %1, %2, %3}, "
               "%4, %5, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "l"(a), "l"(b) : "memory");
}

__device__ __forceinline__ void wgmma(float (&d)[16], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, "
               "%16, %17, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]),
                 "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]),
                 "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]),
                 "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
               : "l"(a), "l"(b) : "memory");
}

__device__ __forceinline__ void wgmma(float (&d)[32], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
               " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
               "%32, %33, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]),
                 "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]),
                 "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]),
                 "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15]),
                 "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]),
                 "+f"(d[20]), "+f"(d[21]), "+f"(d[22]), "+f"(d[23]),
                 "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
                 "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31])
               : "l"(a), "l"(b) : "memory");
}
// clang-format on
