// Warp-wide matrix instructions. They work on matrices of eight 16-byte rows, and lane L holds
// bytes 4 * (L % 4) to 4 * (L % 4) + 3 of row L / 4 in one register.
#pragma once

#include <cstdint>

#include "matrix.cuh"
#include "shared_tile.cuh"

constexpr int kMatrixRows = 8;

// NOLINTBEGIN(bugprone-branch-clone): the check does not read the text of an asm statement.

// Loads COUNT matrices (sm_75). Lane L names row L % 8 of matrix L / 8.
template <bool TRANS = false, int COUNT>
__device__ __forceinline__ void ldmatrix(std::uint32_t (&r)[COUNT], const void* row) {
  static_assert(COUNT == 1 || COUNT == 2 || COUNT == 4);
  const std::uint32_t at = shared_address(row);
  // clang-format off
  if constexpr (COUNT == 1 && !TRANS) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(r[0]) : "r"(at) : "memory");
  } else if constexpr (COUNT == 1) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
                 : "=r"(r[0]) : "r"(at) : "memory");
  } else if constexpr (COUNT == 2 && !TRANS) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1]) : "r"(at) : "memory");
  } else if constexpr (COUNT == 2) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1]) : "r"(at) : "memory");
  } else if constexpr (!TRANS) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at) : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at) : "memory");
  }
  // clang-format on
}

// The inverse of ldmatrix (sm_90).
template <bool TRANS = false, int COUNT>
__device__ __forceinline__ void stmatrix(void* row, const std::uint32_t (&r)[COUNT]) {
  static_assert(COUNT == 1 || COUNT == 2 || COUNT == 4);
  const std::uint32_t at = shared_address(row);
  // clang-format off
  if constexpr (COUNT == 1 && !TRANS) {
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};"
                 :: "r"(at), "r"(r[0]) : "memory");
  } else if constexpr (COUNT == 1) {
    asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};"
                 :: "r"(at), "r"(r[0]) : "memory");
  } else if constexpr (COUNT == 2 && !TRANS) {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};"
                 :: "r"(at), "r"(r[0]), "r"(r[1]) : "memory");
  } else if constexpr (COUNT == 2) {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
                 :: "r"(at), "r"(r[0]), "r"(r[1]) : "memory");
  } else if constexpr (!TRANS) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(at), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]) : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(at), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]) : "memory");
  }
  // clang-format on
}

// NOLINTEND(bugprone-branch-clone)

// sums (16x8, float) += a (16x16, half) * b (16x8, half), on sm_80.
__device__ __forceinline__ void mma_16x8x16(float (&sums)[4], const std::uint32_t (&a)[4],
                                            std::uint32_t b_low_k, std::uint32_t b_high_k) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low_k), "r"(b_high_k));
}

// sums (16x8, float) += a (16x64, fp4) * b (64x8, fp4), on sm_120. Each BLOCK values along k have a
// scale, from `first_byte` of the scales on. Of each four lanes, 0 and 1 give those of `a`, and
// `lane_of_b` gives those of `b`.
template <int BLOCK>
__device__ __forceinline__ void mma_fp4_16x8x64(float (&sums)[4], const std::uint32_t (&a)[4],
                                                const std::uint32_t (&b)[2], std::uint32_t scales_a,
                                                std::uint32_t scales_b, std::uint16_t first_byte,
                                                std::uint16_t lane_of_b) {
  static_assert(BLOCK == 16 || BLOCK == 32);
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read the text of an asm statement.
  if constexpr (BLOCK == 16) {
    asm volatile(
        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X"
        ".f32.e2m1.e2m1.f32.ue4m3 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, "
        "%10, {0, 0}, %11, {0, %12};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(scales_a),
          "r"(scales_b), "h"(lane_of_b));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale"
        ".f32.e2m1.e2m1.f32.ue8m0 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, "
        "%10, {%13, 0}, %11, {%13, %12};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(scales_a),
          "r"(scales_b), "h"(lane_of_b), "h"(first_byte));
  }
}

// Writes a warp's 16x8 sums, four from each lane, to (row0, col0) on.
__device__ __forceinline__ void store_16x8(const Matrix<float>& d, int row0, int col0,
                                           const float* sums) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = row0 + lane / 4 + i / 2 * 8;
    const int col = col0 + lane % 4 * 2 + i % 2;
    if (d.contains(row, col)) d(row, col) = sums[i];
  }
}
