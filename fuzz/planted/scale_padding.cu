// Planted: each row of block scales is padded to four, and the kernel that makes them skips that.
//
// The values under the padding are zeros, but a scale of 255 is NaN.
// It has no reference, since a GPU gets the result wrong only by luck.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/tcgen05.cuh"

namespace tf = tilefuzz;

constexpr int kScaledValues = 32;
constexpr int kScalesInCell = 4;
constexpr int kBK = kScalesInCell * kScaledValues;
constexpr int kM = kTensorLanes;
constexpr std::uint8_t kScaleOfOne = 127;

// The columns: up to 32 of sums, one for each 32 rows of A's scales, and B's.
constexpr int kScalesOfA = 32;
constexpr int kScalesOfB = kScalesOfA + kM / kWarpSize;
constexpr int kColumns = allocation_for(kScalesOfB + 1);

// Stands in for a quantizer. A thread writes one scale.
__global__ void choose_scales(Matrix<std::uint8_t> scales) {
  scales(blockIdx.x, threadIdx.x) = kScaleOfOne - threadIdx.x;
}

// As tcgen05_mma, on 32 values of e4m3. `byte` picks the ue8m0 scales from their cells.
template <int BN>
__device__ __forceinline__ void multiply(std::uint32_t base, std::uint64_t a, std::uint64_t b,
                                         int byte, bool accumulates) {
  constexpr std::uint32_t kUe8m0 = 1 << 23;
  asm volatile(
      "{ .reg .pred accumulates; setp.ne.u32 accumulates, %6, 0;\n"
      "tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale [%0], %1, %2, %3, [%4], [%5], "
      "accumulates; }" ::"r"(base),
      "l"(a), "l"(b), "r"(tcgen05_shape(kM, BN) | kUe8m0 | byte << 29 | byte << 4),
      "r"(base + kScalesOfA), "r"(base + kScalesOfB), "r"(int{accumulates})
      : "memory");
}

// D = scaled A * transposed B, for one tile.
template <int BN>
__global__ void scaled_product(Matrix<const std::uint8_t> a, Matrix<const std::uint8_t> b,
                               Matrix<std::uint8_t> scales, Matrix<float> d) {
  __shared__ __align__(1024) std::uint8_t tile_a[kM * kBK];
  __shared__ __align__(1024) std::uint8_t tile_b[BN * kBK];
  __shared__ Mbarrier done;
  __shared__ std::uint32_t base;
  if (threadIdx.x < kWarpSize) tensor_allocate<1>(base, kColumns);
  if (threadIdx.x == 0) done.init(1);
  tensor_sync_block();
  tensor_store(own_quarter(base) + kScalesOfB, kScaleOfOne * 0x01010101);

#pragma unroll 1
  for (int k0 = 0; k0 < a.cols; k0 += kBK) {
    SharedTile<std::uint8_t>{tile_a, kM, kBK, TileLayout::swizzled(kBK)}.load(a, 0, k0);
    SharedTile<std::uint8_t>{tile_b, BN, kBK, TileLayout::swizzled(kBK)}.load(b, 0, k0);
    fence_proxy_async();
    // Every quarter holds the scales of all rows.
#pragma unroll 1
    for (int i = 0; i < kM / kWarpSize; ++i) {
      const int row = min(i * kWarpSize + threadIdx.x % kWarpSize, scales.rows - 1);
      const auto* cell = reinterpret_cast<const std::uint32_t*>(&scales(row, k0 / kScaledValues));
      tensor_store(own_quarter(base) + kScalesOfA + i, *cell);  // BUG: it may include padding.
    }
    tensor_finish_stores();
    tensor_sync_block();
    if (threadIdx.x == 0) {
#pragma unroll
      for (int byte = 0; byte < kScalesInCell; ++byte) {
        multiply<BN>(base, tcgen05_descriptor<kBK>(tile_a + byte * kScaledValues),
                     tcgen05_descriptor<kBK>(tile_b + byte * kScaledValues), byte, k0 + byte > 0);
      }
      tcgen05_commit<1>(done);
    }
    tcgen05_await(done, k0 / kBK % 2);
  }
  store_accumulator(d, threadIdx.x, 0, base, BN);
  tensor_sync_block();
  if (threadIdx.x < kWarpSize) tensor_free<1>(base, kColumns);
}

TILEFUZZ_TARGET(scale_padding, TILEFUZZ_VALUES(BN, 16, 32), TILEFUZZ_NEEDS_ARCH("sm_100f"),
                TILEFUZZ_EXPECT("uninitialized-read", "global"))(tf::Case& c) {
  const int m = c.size("m", 1, kM);
  const int k = c.size("k", kBK, 2 * kBK, tf::multiple_of(kScaledValues));
  auto a = c.input<std::uint8_t>("a", {m, k});
  auto b = c.input<std::uint8_t>("b", {BN, k});
  auto scales =
      c.scratch<std::uint8_t>("scales", {m, ceil_div(k, kBK) * kScalesInCell}, tf::align(4));
  auto d = c.output<float>("d", {m, BN});
  choose_scales<<<m, k / kScaledValues>>>(scales);
  scaled_product<BN><<<1, kTensorLanes>>>(a, b, scales, d);
}
