// The GEMM of tensor_cores.cu by TMA with tcgen05, for sm_100a.
#include "../../fuzz/common/tcgen05.cuh"
#include "../../fuzz/common/tma.cuh"
#include "half_gemm.cuh"

constexpr int kRowBytes = kDepth * sizeof(half);

// One thread loads and another multiplies. Then each thread stores one row.
__global__ void __launch_bounds__(kTensorLanes)
    tcgen05_gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                 float* d, int n) {
  __shared__ Mbarrier full[kStages];
  __shared__ Mbarrier empty[kStages];
  __shared__ Mbarrier done;
  __shared__ std::uint32_t accumulator;
  if (threadIdx.x < kWarpSize) tensor_allocate<1>(accumulator, kTile);
  if (threadIdx.x == 0) done.init(1);
  if (threadIdx.x < kStages) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(1);
    fence_proxy_async();
  }
  tensor_sync_block();
  const int row0 = blockIdx.y * kTile;
  const int col0 = blockIdx.x * kTile;
  for (int step = 0; threadIdx.x == 0 && step < n / kDepth; ++step) {
    const int slot = step % kStages;
    std::uint8_t* stage = stages + slot * kStageBytes;
    empty[slot].wait((step / kStages + 1) % 2);
    full[slot].arrive_and_expect(kStageBytes);
    tma_load<2>(stage, &a, {step * kDepth, row0, 0}, full[slot]);
    tma_load<2>(stage + kOperandBytes, &b, {step * kDepth, col0, 0}, full[slot]);
  }
  if (threadIdx.x == kWarpSize) {
    for (int step = 0; step < n / kDepth; ++step) {
      const int slot = step % kStages;
      const std::uint8_t* stage = stages + slot * kStageBytes;
      full[slot].wait(step / kStages % 2);
#pragma unroll
      for (int offset = 0; offset < kRowBytes; offset += kTcgen05K * sizeof(half)) {
        tcgen05_mma<1>(accumulator, tcgen05_descriptor<kRowBytes>(stage + offset),
                       tcgen05_descriptor<kRowBytes>(stage + kOperandBytes + offset),
                       tcgen05_shape(kTile, kTile), step + offset > 0);
      }
      tcgen05_commit<1>(empty[slot]);
    }
    tcgen05_commit<1>(done);
  }
  __syncwarp();
  tcgen05_await(done, 0);
  auto* row = reinterpret_cast<float4*>(d + (row0 + threadIdx.x) * n + col0);
#pragma unroll
  for (int column = 0; column < kTile; column += kPieceColumns) {
    float sums[kPieceColumns];
    tensor_load(sums, own_quarter(accumulator) + column);
    tensor_finish_loads();
#pragma unroll
    for (int i = 0; i < kPieceColumns; i += 4) {
      row[(column + i) / 4] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
    }
  }
  tensor_sync_block();
  if (threadIdx.x < kWarpSize) tensor_free<1>(accumulator, kTile);
}

// Sums of whole numbers are never rounded, which is quicker to do.
__global__ void divide(half* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] /= half(threadIdx.x + 1.0F);
}

int main() {
  half* left = random_values<half>(kCount);
  half* right = random_values<half>(kCount);
  const CUtensorMap a = map_of(left);
  const CUtensorMap b = map_of(right);
  float* d = allocate<float>(kCount);
  const dim3 grid(kSide / kTile, kSide / kTile);
  check(cudaFuncSetAttribute(tcgen05_gemm, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kSharedBytes));
  const auto multiply = [&] { tcgen05_gemm<<<grid, kTensorLanes, kSharedBytes>>>(a, b, d, kSide); };
  measure("TMA and `tcgen05` GEMM", d + kCount, multiply);
  for (half* factor : {left, right}) divide<<<kCount / kTensorLanes, kTensorLanes>>>(factor);
  measure("TMA and `tcgen05` GEMM of fractions", d + kCount, multiply);
}
