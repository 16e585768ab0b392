// Planted: tensor memory is allocated for the sums alone, and A's columns are placed behind them.
//
// Rounding the allocation up hides that at most widths.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/reference.cuh"
#include "../common/tcgen05.cuh"

namespace tf = tilefuzz;

constexpr int kRowBytes = kTcgen05K * sizeof(half);

// As tcgen05_mma, with A in tensor memory: a row in each lane, and two halves in each column.
__device__ __forceinline__ void multiply(std::uint32_t d, std::uint32_t a, std::uint64_t b,
                                         std::uint32_t shape) {
  asm volatile("tcgen05.mma.cta_group::1.kind::f16 [%0], [%1], %2, %3, 0;" ::"r"(d), "r"(a), "l"(b),
               "r"(shape | kFloatSums)
               : "memory");
}

// D = A * transposed B, for one tile.
template <int BN>
__global__ void product_from_registers(Matrix<const half> a, Matrix<const half> b,
                                       Matrix<float> d) {
  constexpr int kColumns = allocation_for(BN);
  __shared__ __align__(1024) std::uint8_t tile_b[BN * kRowBytes];
  __shared__ Mbarrier done;
  __shared__ std::uint32_t sums;
  if (threadIdx.x < kWarpSize) tensor_allocate<1>(sums, kColumns);
  if (threadIdx.x == 0) done.init(1);
  SharedTile<half>{tile_b, BN, kTcgen05K, TileLayout::swizzled(kRowBytes)}.load(b, 0, 0);
  fence_proxy_async();
  tensor_sync_block();

  const std::uint32_t tile_a = sums + BN;
#pragma unroll 1
  for (int k = 0; k < kTcgen05K; k += 2) {
    const std::uint32_t cell = __half_as_ushort(a.value_or_zero(threadIdx.x, k)) |
                               __half_as_ushort(a.value_or_zero(threadIdx.x, k + 1)) << 16;
    tensor_store(own_quarter(tile_a) + k / 2, cell);  // BUG: nothing is left if BN is a power of 2.
  }
  tensor_finish_stores();
  tensor_sync_block();
  if (threadIdx.x == 0) {
    multiply(sums, tile_a, tcgen05_descriptor<kRowBytes>(tile_b), tcgen05_shape(kTensorLanes, BN));
    tcgen05_commit<1>(done);
  }
  tcgen05_await(done, 0);
  store_accumulator(d, threadIdx.x, 0, sums, BN);
  tensor_sync_block();
  if (threadIdx.x < kWarpSize) tensor_free<1>(sums, kColumns);
}

TILEFUZZ_TARGET(column_plan, TILEFUZZ_VALUES(BN, 16, 48, 64), TILEFUZZ_NEEDS_ARCH("sm_100f"),
                TILEFUZZ_EXPECT("out-of-bounds", "tensor"))(tf::Case& c) {
  const int m = c.size("m", 1, kTensorLanes);
  const int n = c.size("n", 1, BN);
  auto a = c.input<half>("a", {m, kTcgen05K});
  auto b = c.input<half>("b", {n, kTcgen05K});
  auto d = c.output<float>("d", {m, n});
  product_from_registers<BN><<<1, kTensorLanes>>>(a, b, d);
  c.expect_close(d, product(a.host(), transposed(b.host())), tf::atol(kSumTolerance));
}
