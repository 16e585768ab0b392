// The problem and the tiles of the timed GEMMs: D = A * transposed B in half precision.
#pragma once

#include <cuda_fp16.h>

#include "../../fuzz/common/tensor_map.cuh"
#include "timing.cuh"

constexpr int kSide = 4096 / kShrink;
constexpr int kCount = kSide * kSide;
constexpr int kTile = 128;
constexpr int kDepth = 64;
constexpr int kStages = 3;
constexpr int kOperandBytes = kTile * kDepth * sizeof(half);
constexpr int kStageBytes = 2 * kOperandBytes;
constexpr int kSharedBytes = kStages * kStageBytes;

extern __shared__ __align__(1024) std::uint8_t stages[];

inline CUtensorMap map_of(half* matrix) {
  const cuuint64_t size[] = {kSide, kSide};
  const cuuint64_t row_bytes = kSide * sizeof(half);
  const cuuint32_t box[] = {kDepth, kTile};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  check(tensor_map_encoder()(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, size, &row_bytes,
                             box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}
