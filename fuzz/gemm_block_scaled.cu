// D = A * B^T in fp4 with a scale for each block along k (NVFP4 or MXFP4), by sm_120's mma.sync.
#include <cmath>
#include <cstdint>
#include <tilefuzz/tilefuzz.cuh>

#include "common/cp_async.cuh"
#include "common/mma.cuh"
#include "common/reference.cuh"

namespace tf = tilefuzz;

constexpr int kStepValues = 128;
constexpr int kStepBytes = kStepValues / 2;

// Each byte of `values` holds two. A scale is a ue4m3 for 16 values, or a ue8m0 for 32.
struct Operand {
  Matrix<const std::uint8_t> values;
  Matrix<const std::uint8_t> scales;
};

// Some rows of an operand, one step deep.
template <int BLOCK>
struct OperandTile {
  static constexpr int kScales = kStepValues / BLOCK;
  static constexpr int kRowBytes = kStepBytes + kScales;

  __device__ OperandTile(std::uint8_t* base, int rows)
      : values{base, rows, kStepBytes, TileLayout::swizzled(kStepBytes)},
        scales{base + rows * kStepBytes, rows, kScales, TileLayout::packed(kScales)} {}

  __device__ void fetch(const Operand& from, int row0, int step) const {
    load_async<16>(values, from.values, row0, step * kStepBytes);
    load_async<4>(scales, from.scales, row0, step * kScales);
  }

  // The word that holds the scales of the 64 values from k on.
  __device__ std::uint32_t scale_word(int row, int k) const {
    return reinterpret_cast<std::uint32_t&>(scales(row, k / BLOCK / 4 * 4));
  }

  SharedTile<std::uint8_t> values;
  SharedTile<std::uint8_t> scales;
};

// A warp multiplies its 16 rows of `a` by all of `b`. Lane L holds the scales of row L / 4 in
// piece L % 4 of `b`, so one register serves all the pieces.
template <int BLOCK, int PIECES>
__device__ __forceinline__ void multiply(float (&sums)[PIECES][4], const OperandTile<BLOCK>& a,
                                         const OperandTile<BLOCK>& b, int row0) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll 1
  for (int k = 0; k < kStepValues; k += 64) {
    std::uint32_t from_a[4];
    ldmatrix(from_a, &a.values(row0 + lane % 16, k / 2 + lane / 16 * 16));
    const std::uint32_t scales_a = a.scale_word(row0 + lane / 4 + lane % 2 * 8, k);
    const std::uint32_t scales_b = b.scale_word(lane % PIECES * 8 + lane / 4, k);
#pragma unroll
    for (int piece = 0; piece < PIECES; ++piece) {
      std::uint32_t from_b[2];
      ldmatrix(from_b, &b.values(piece * 8 + lane % 8, k / 2 + lane / 8 % 2 * 16));
      mma_fp4_16x8x64<BLOCK>(sums[piece], from_a, from_b, scales_a, scales_b, k / BLOCK % 4, piece);
    }
  }
}

template <int BLOCK, int BN, int STAGES>
__global__ void fp4_gemm(Operand a, Operand b, Matrix<float> d) {
  using Tile = OperandTile<BLOCK>;
  extern __shared__ __align__(16) std::uint8_t stages[];
  const int rows = blockDim.x / kWarpSize * 16;
  const int warp_row = threadIdx.x / kWarpSize * 16;
  const int row0 = blockIdx.y * rows;
  const int col0 = blockIdx.x * BN;
  const int steps = ceil_div(a.values.cols, kStepBytes);

  const auto stage_of = [&](int step) {
    return stages + step % STAGES * (rows + BN) * Tile::kRowBytes;
  };
  const auto tile_a = [&](int step) { return Tile(stage_of(step), rows); };
  const auto tile_b = [&](int step) { return Tile(stage_of(step) + rows * Tile::kRowBytes, BN); };
  const auto fetch = [&](int step) {
    if (step < steps) {
      tile_a(step).fetch(a, row0, step);
      tile_b(step).fetch(b, col0, step);
    }
    cp_async_commit();
  };

  float sums[BN / 8][4] = {};
#pragma unroll 1
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    cp_async_wait<STAGES - 2>();
    __syncthreads();
    fetch(step + STAGES - 1);
    multiply(sums, tile_a(step), tile_b(step), warp_row);
  }
#pragma unroll
  for (int piece = 0; piece < BN / 8; ++piece) {
    store_16x8(d, row0 + warp_row, col0 + piece * 8, sums[piece]);
  }
}

// The rows of the values must be aligned to 16 bytes, and those of the scales to 4.
template <int BLOCK, int BN, int STAGES>
void gemm_block_scaled(Operand a, Operand b, Matrix<float> d, int warps) {
  const int shared_bytes = STAGES * (warps * 16 + BN) * OperandTile<BLOCK>::kRowBytes;
  fp4_gemm<BLOCK, BN, STAGES>
      <<<grid_of_tiles(d, warps * 16, BN), warps * kWarpSize, shared_bytes>>>(a, b, d);
}

template <int BLOCK, class Bytes>
tf::Tensor<float> dequantized(const Bytes& values, const Bytes& scales) {
  constexpr float kMagnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
  tf::Tensor<float> result({values.size(0), values.size(1) * 2});
  for (std::int64_t row = 0; row < result.size(0); ++row) {
    for (std::int64_t k = 0; k < result.size(1); ++k) {
      const int bits = values(row, k / 2) >> k % 2 * 4;
      const int scale = scales(row, k / BLOCK);
      const float factor = BLOCK == 16 ? std::ldexp(8.0F + scale % 8, scale / 8 - 10)
                                       : std::ldexp(1.0F, scale - 127);
      result(row, k) = ((bits & 8) != 0 ? -factor : factor) * kMagnitudes[bits & 7];
    }
  }
  return result;
}

TILEFUZZ_TARGET(gemm_block_scaled, TILEFUZZ_VALUES(BLOCK, 16, 32), TILEFUZZ_VALUES(BN, 8, 32),
                TILEFUZZ_VALUES(STAGES, 2, 3), TILEFUZZ_NEEDS_ARCH("sm_120f"))(tf::Case& c) {
  const int warps = c.choice("warps", {1, 2, 4});
  const int m = c.size("m", 1, 32 * warps, tf::tile(16 * warps));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k =
      c.size("k", BLOCK, (STAGES + 1) * kStepValues, tf::multiple_of(BLOCK), tf::tile(kStepValues));
  // Scales from 1/16 to 1/2, in either format.
  const auto scales = BLOCK == 16 ? tf::uniform(0x18, 0x30) : tf::uniform(123, 126);
  const auto bytes = tf::uniform(0, 255);
  auto a = c.input<std::uint8_t>("a", {m, k / 2}, bytes, tf::pitched(16), tf::align(16));
  auto b = c.input<std::uint8_t>("b", {n, k / 2}, bytes, tf::pitched(16), tf::align(16));
  auto sa = c.input<std::uint8_t>("sa", {m, k / BLOCK}, scales, tf::pitched(4), tf::align(4));
  auto sb = c.input<std::uint8_t>("sb", {n, k / BLOCK}, scales, tf::pitched(4), tf::align(4));
  auto d = c.output<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_block_scaled<BLOCK, BN, STAGES>({a, sa}, {b, sb}, d, warps);
  c.expect_close(d,
                 product(dequantized<BLOCK>(a.host(), sa.host()),
                         transposed(dequantized<BLOCK>(b.host(), sb.host()))),
                 tf::atol(kSumTolerance));
}
