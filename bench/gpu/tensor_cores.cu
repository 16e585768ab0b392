// D = A * transposed B in half precision, by mma.sync and by TMA with wgmma.
#include <cuda_fp16.h>

#include "../../fuzz/common/cp_async.cuh"
#include "../../fuzz/common/mma.cuh"
#include "../../fuzz/common/tma.cuh"
#include "../../fuzz/common/wgmma.cuh"
#include "half_gemm.cuh"

constexpr int kThreads = 256;

// The eight 16-byte chunks of a row are swizzled.
__device__ std::uint8_t* chunk_of(std::uint8_t* tile, int row, int chunk) {
  return tile + (row * 8 + (chunk ^ row % 8)) * 16;
}

// A warp's 16x8 sums, from (row0, col0) on.
__device__ void store_piece(float* d, int n, int row0, int col0, const float* sums) {
  const int lane = threadIdx.x % kWarpSize;
  float* first = d + (row0 + lane / 4) * n + col0 + lane % 4 * 2;
  *reinterpret_cast<float2*>(first) = {sums[0], sums[1]};
  *reinterpret_cast<float2*>(first + 8 * n) = {sums[2], sums[3]};
}

__device__ void fetch(const half* a, const half* b, int n, int step) {
  std::uint8_t* stage = stages + step % kStages * kStageBytes;
  const int chunk = threadIdx.x % 8;
  const int k = step * kDepth + chunk * 8;
  if (k < n) {
#pragma unroll
    for (int i = 0; i < kTile; i += kThreads / 8) {
      const int row = threadIdx.x / 8 + i;
      cp_async<16>(chunk_of(stage, row, chunk), a + row * n + k, 16);
      cp_async<16>(chunk_of(stage + kOperandBytes, row, chunk), b + row * n + k, 16);
    }
  }
  cp_async_commit();
}

// Each of eight warps has 64 rows and 32 columns.
__global__ void __launch_bounds__(kThreads)
    mma_gemm(const half* a, const half* b, float* d, int n) {
  const int lane = threadIdx.x % kWarpSize;
  const int row0 = threadIdx.x / kWarpSize / 4 * 64;
  const int col0 = threadIdx.x / kWarpSize % 4 * 32;
  a += blockIdx.y * kTile * n;
  b += blockIdx.x * kTile * n;
  float sums[4][4][4] = {};
  for (int step = 0; step < kStages - 1; ++step) fetch(a, b, n, step);
  for (int step = 0; step < n / kDepth; ++step) {
    cp_async_wait<kStages - 2>();
    __syncthreads();
    fetch(a, b, n, step + kStages - 1);
    std::uint8_t* stage = stages + step % kStages * kStageBytes;
#pragma unroll
    for (int chunk = 0; chunk < 8; chunk += 2) {
      std::uint32_t from_a[4];
      std::uint32_t from_b[2][4];
      for (int j = 0; j < 2; ++j) {
        ldmatrix(from_b[j],
                 chunk_of(stage + kOperandBytes, col0 + j * 16 + lane % 16, chunk + lane / 16));
      }
      for (int i = 0; i < 4; ++i) {
        ldmatrix(from_a, chunk_of(stage, row0 + i * 16 + lane % 16, chunk + lane / 16));
        for (int j = 0; j < 4; ++j) {
          mma_16x8x16(sums[i][j], from_a, from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    store_piece(d, n, blockIdx.y * kTile + row0 + i / 4 * 16, blockIdx.x * kTile + col0 + i % 4 * 8,
                sums[i / 4][i % 4]);
  }
}

// Two warpgroups have 64 rows each, and one more warp loads.
__global__ void __launch_bounds__(kThreads + kWarpSize)
    wgmma_gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
               float* d, int n) {
  constexpr int kRowBytes = kDepth * sizeof(half);
  __shared__ Mbarrier full[kStages];
  __shared__ Mbarrier empty[kStages];
  if (threadIdx.x < kStages) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(kThreads);
    fence_proxy_async();
  }
  __syncthreads();
  const int row0 = blockIdx.y * kTile;
  const int col0 = blockIdx.x * kTile;
  if (threadIdx.x >= kThreads) {
    for (int step = 0; threadIdx.x == kThreads && step < n / kDepth; ++step) {
      const int slot = step % kStages;
      std::uint8_t* stage = stages + slot * kStageBytes;
      empty[slot].wait((step / kStages + 1) % 2);
      full[slot].arrive_and_expect(kStageBytes);
      tma_load<2>(stage, &a, {step * kDepth, row0, 0}, full[slot]);
      tma_load<2>(stage + kOperandBytes, &b, {step * kDepth, col0, 0}, full[slot]);
    }
    return;
  }
  float sums[2][32] = {};
  for (int step = 0; step < n / kDepth; ++step) {
    const int slot = step % kStages;
    const std::uint8_t* stage = stages + slot * kStageBytes;
    const std::uint8_t* rows = stage + threadIdx.x / kWarpgroupSize * kWgmmaM * kRowBytes;
    full[slot].wait(step / kStages % 2);
    __syncwarp();
    pin_registers(sums[1]);
    wgmma_begin(sums[0]);
#pragma unroll
    for (int i = 0; i < 2 * kDepth / kWgmmaK; ++i) {
      const int offset = i / 2 * kWgmmaK * sizeof(half);
      const std::uint8_t* cols = stage + kOperandBytes + i % 2 * 64 * kRowBytes;
      wgmma(sums[i % 2], wgmma_descriptor<kRowBytes>(rows + offset),
            wgmma_descriptor<kRowBytes>(cols + offset));
    }
    wgmma_finish(sums[0]);
    pin_registers(sums[1]);
    empty[slot].arrive();
  }
#pragma unroll
  for (int i = 0; i < kTile / 8; ++i) {
    store_piece(d, n, row0 + threadIdx.x / kWarpSize * 16, col0 + i * 8, sums[i / 8] + i % 8 * 4);
  }
}

int main() {
  half* a = random_values<half>(kCount);
  half* b = random_values<half>(kCount);
  float* d = allocate<float>(kCount);
  const dim3 grid(kSide / kTile, kSide / kTile);
  check(cudaFuncSetAttribute(mma_gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  check(
      cudaFuncSetAttribute(wgmma_gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  measure("`mma.sync` GEMM", d + kCount,
          [&] { mma_gemm<<<grid, kThreads, kSharedBytes>>>(a, b, d, kSide); });
  check(cudaMemset(d, 0, kCount * sizeof(float)));
  const CUtensorMap map_a = map_of(a);
  const CUtensorMap map_b = map_of(b);
  measure("TMA and `wgmma` GEMM", d + kCount, [&] {
    wgmma_gemm<<<grid, kThreads + kWarpSize, kSharedBytes>>>(map_a, map_b, d, kSide);
  });
}
