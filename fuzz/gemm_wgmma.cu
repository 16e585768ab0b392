// D = A * transposed B, persistent and warp-specialized: one warp issues TMA loads, the rest wgmma.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/mma.cuh"
#include "common/reference.cuh"
#include "common/tensor_map.cuh"
#include "common/tma.cuh"
#include "common/wgmma.cuh"

namespace tf = tilefuzz;

constexpr int kMostStages = 4;

template <int BM, int BN, int BK>
struct Pipeline {
  static constexpr int kConsumers = BM / kWgmmaM * kWarpgroupSize;
  static constexpr int kRowBytes = BK * sizeof(half);
  static constexpr int kStageBytes = (BM + BN) * kRowBytes;

  __device__ half* tile_a() const {
    return reinterpret_cast<half*>(memory + ring.stage * kStageBytes);
  }
  __device__ half* tile_b() const { return tile_a() + BM * BK; }

  // One thread refills the next stage, once the consumers have let go of it.
  __device__ __forceinline__ void produce(const CUtensorMap& a, const CUtensorMap& b, int row0,
                                          int col0, int k0) {
    empty[ring.stage].wait(ring.parity ^ 1);
    full[ring.stage].arrive_and_expect(kStageBytes);
    tma_load<2>(tile_a(), &a, {k0, row0, 0}, full[ring.stage]);
    tma_load<2>(tile_b(), &b, {k0, col0, 0}, full[ring.stage]);
    ring.advance();
  }

  // Each warpgroup multiplies its 64 rows of the next stage.
  __device__ __forceinline__ void consume(float (&sums)[BN / 2]) {
    const half* rows = tile_a() + threadIdx.x / kWarpgroupSize * kWgmmaM * BK;
    full[ring.stage].wait(ring.parity);
    __syncwarp();  // Lanes may leave the wait apart, and wgmma needs the whole warp.
    wgmma_begin(sums);
#pragma unroll
    for (int k = 0; k < BK; k += kWgmmaK) {
      wgmma(sums, wgmma_descriptor<kRowBytes>(rows + k), wgmma_descriptor<kRowBytes>(tile_b() + k));
    }
    wgmma_finish(sums);
    empty[ring.stage].arrive();
    ring.advance();
  }

  std::uint8_t* memory;
  Mbarrier* full;
  Mbarrier* empty;
  Ring ring;
};

template <int BM, int BN, int BK>
__global__ void specialized_hgemm(const __grid_constant__ CUtensorMap a,
                                  const __grid_constant__ CUtensorMap b, Matrix<float> d, int k,
                                  int stages) {
  constexpr int kConsumers = Pipeline<BM, BN, BK>::kConsumers;
  extern __shared__ __align__(1024) std::uint8_t memory[];
  __shared__ Mbarrier full[kMostStages];
  __shared__ Mbarrier empty[kMostStages];
  if (threadIdx.x < stages) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(kConsumers);
    fence_proxy_async();
  }
  __syncthreads();

  Pipeline<BM, BN, BK> pipeline{memory, full, empty, {stages}};
  const int tiles_across = ceil_div(d.cols, BN);
  const int tiles = ceil_div(d.rows, BM) * tiles_across;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int row0 = tile / tiles_across * BM;
    const int col0 = tile % tiles_across * BN;
    if (threadIdx.x == kConsumers) {
#pragma unroll 1
      for (int k0 = 0; k0 < k; k0 += BK) pipeline.produce(a, b, row0, col0, k0);
    } else if (threadIdx.x < kConsumers) {
      float sums[BN / 2] = {};
#pragma unroll 1
      for (int k0 = 0; k0 < k; k0 += BK) pipeline.consume(sums);
#pragma unroll
      for (int piece = 0; piece < BN / 8; ++piece) {
        store_16x8(d, row0 + threadIdx.x / kWarpSize * 16, col0 + piece * 8, sums + piece * 4);
      }
    }
  }
}

// `a` is m x k and `b` is n x k, and every row of both must be aligned to 16 bytes.
template <int BM, int BN, int BK>
void gemm_wgmma(Matrix<const half> a, Matrix<const half> b, Matrix<float> d, int stages) {
  using Stages = Pipeline<BM, BN, BK>;
  const CUtensorMap map_a = make_tensor_map<const half>(2, a, {{BK, BM, 1}, Stages::kRowBytes});
  const CUtensorMap map_b = make_tensor_map<const half>(2, b, {{BK, BN, 1}, Stages::kRowBytes});
  const int blocks = persistent_blocks(ceil_div(d.rows, BM) * ceil_div(d.cols, BN));
  const int shared_bytes = stages * Stages::kStageBytes;
  const auto kernel = specialized_hgemm<BM, BN, BK>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<blocks, Stages::kConsumers + kWarpSize, shared_bytes>>>(map_a, map_b, d, a.cols, stages);
}

TILEFUZZ_TARGET(gemm_wgmma, TILEFUZZ_VALUES(BM, 64, 128), TILEFUZZ_VALUES(BN, 8, 32, 64),
                TILEFUZZ_VALUES(BK, 16, 32, 64), TILEFUZZ_WHERE(BM* BN <= 64 * 64),
                TILEFUZZ_NEEDS_ARCH("sm_90a"))(tf::Case& c) {
  const int stages = c.size("stages", 1, kMostStages);
  const int m = c.size("m", 1, BM + 32, tf::tile(BM));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k = c.size("k", 1, (stages + 1) * BK, tf::tile(BK));
  auto a = c.input<half>("a", {m, k}, tf::pitched(8), tf::align(16));
  auto b = c.input<half>("b", {n, k}, tf::pitched(8), tf::align(16));
  auto d = c.output<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_wgmma<BM, BN, BK>(a, b, d, stages);
  c.expect_close(d, product(a.host(), transposed(b.host())), tf::atol(kSumTolerance));
}
