// D = A * transposed B + bias, by TMA and tcgen05. The sums start in tensor memory as the bias.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/reference.cuh"
#include "common/tcgen05.cuh"
#include "common/tensor_map.cuh"
#include "common/tma.cuh"

namespace tf = tilefuzz;

constexpr int kMostStages = 3;

// The width of a product is a field of a descriptor, so it need not be a template parameter.
struct Tiling {
  int tile_cols;
  int stages;
};

// One thread loads and another multiplies. Then each warp stores its quarter of the rows.
template <int BM, int BK>
__global__ void biased_hgemm(const __grid_constant__ CUtensorMap a,
                             const __grid_constant__ CUtensorMap b, const float* bias,
                             Matrix<float> d, int k, Tiling tiling) {
  constexpr int kRowBytes = BK * sizeof(half);
  extern __shared__ __align__(1024) half memory[];
  __shared__ Mbarrier full[kMostStages];
  __shared__ Mbarrier empty[kMostStages];
  __shared__ Mbarrier done;
  __shared__ std::uint32_t accumulator;
  const int warp = threadIdx.x / kWarpSize;
  const int row0 = blockIdx.y * BM;
  const int col0 = blockIdx.x * tiling.tile_cols;
  const int stage_elements = (BM + tiling.tile_cols) * BK;

  if (warp == 0) tensor_allocate<1>(accumulator, allocation_for(tiling.tile_cols));
  if (threadIdx.x == 0) done.init(1);
  if (threadIdx.x < tiling.stages) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(1);
    fence_proxy_async();
  }
  tensor_sync_block();
#pragma unroll 1
  for (int col = 0; col < tiling.tile_cols; ++col) {
    const float start = col0 + col < d.cols ? bias[col0 + col] : 0.0F;
    tensor_store(own_quarter(accumulator) + col, __float_as_uint(start));
  }
  tensor_finish_stores();
  tensor_sync_block();

  Ring ring{tiling.stages};
  if (threadIdx.x == 0) {
#pragma unroll 1
    for (int k0 = 0; k0 < k; k0 += BK, ring.advance()) {
      half* stage = memory + ring.stage * stage_elements;
      empty[ring.stage].wait(ring.parity ^ 1);
      full[ring.stage].arrive_and_expect(stage_elements * sizeof(half));
      tma_load<2>(stage, &a, {k0, row0, 0}, full[ring.stage]);
      tma_load<2>(stage + BM * BK, &b, {k0, col0, 0}, full[ring.stage]);
    }
  } else if (threadIdx.x == kWarpSize) {
#pragma unroll 1
    for (int k0 = 0; k0 < k; k0 += BK, ring.advance()) {
      const half* stage = memory + ring.stage * stage_elements;
      full[ring.stage].wait(ring.parity);
#pragma unroll
      for (int i = 0; i < BK; i += kTcgen05K) {
        tcgen05_mma<1>(accumulator, tcgen05_descriptor<kRowBytes>(stage + i),
                       tcgen05_descriptor<kRowBytes>(stage + BM * BK + i),
                       tcgen05_shape(BM, tiling.tile_cols), /*accumulates=*/true);
      }
      tcgen05_commit<1>(empty[ring.stage]);
    }
    tcgen05_commit<1>(done);
  }

  // A product of 64 rows fills only the first half of each quarter.
  constexpr int kRowsOfWarp = BM / 4;
  const int lane = threadIdx.x % kWarpSize;
  const int row = lane < kRowsOfWarp ? row0 + warp * kRowsOfWarp + lane : d.rows;
  tcgen05_await(done, 0);
  store_accumulator(d, row, col0, accumulator, tiling.tile_cols);
  tensor_sync_block();
  if (warp == 0) tensor_free<1>(accumulator, allocation_for(tiling.tile_cols));
}

// `a` is m x k and `b` is n x k, and every row of both must be aligned to 16 bytes.
template <int BM, int BK>
void gemm_tcgen05(Matrix<const half> a, Matrix<const half> b, const float* bias, Matrix<float> d,
                  Tiling tiling) {
  constexpr int kRowBytes = BK * sizeof(half);
  const CUtensorMap map_a = make_tensor_map<const half>(2, a, {{BK, BM, 1}, kRowBytes});
  const CUtensorMap map_b =
      make_tensor_map<const half>(2, b, {{BK, tiling.tile_cols, 1}, kRowBytes});
  const int shared_bytes = tiling.stages * (BM + tiling.tile_cols) * kRowBytes;
  const auto kernel = biased_hgemm<BM, BK>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<grid_of_tiles(d, BM, tiling.tile_cols), kTensorLanes, shared_bytes>>>(map_a, map_b, bias,
                                                                                 d, a.cols, tiling);
}

TILEFUZZ_TARGET(gemm_tcgen05, TILEFUZZ_VALUES(BM, 64, 128), TILEFUZZ_VALUES(BK, 16, 64),
                TILEFUZZ_NEEDS_ARCH("sm_100f"))(tf::Case& c) {
  const int tile_cols = c.size("tile_cols", 16, 48, tf::multiple_of(kPieceColumns));
  const int stages = c.size("stages", 1, kMostStages);
  const int m = c.size("m", 1, BM + 8, tf::tile(BM));
  const int n = c.size("n", 1, tile_cols + 8, tf::tile(tile_cols));
  const int k = c.size("k", 1, (stages + 1) * BK, tf::tile(BK));
  auto a = c.input<half>("a", {m, k}, tf::pitched(8), tf::align(16));
  auto b = c.input<half>("b", {n, k}, tf::pitched(8), tf::align(16));
  auto bias = c.input<float>("bias", n);
  auto d = c.output<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_tcgen05<BM, BK>(a, b, bias.data(), d, {tile_cols, stages});

  tf::Tensor<float> expected = product(a.host(), transposed(b.host()));
  const tf::View<float> starts = bias.host();
  for (int i = 0; i < m * n; ++i) expected[i] += starts[i % n];
  c.expect_close(d, expected, tf::atol(kSumTolerance));
}
