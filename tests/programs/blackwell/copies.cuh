// Tensor copies beyond the tiled ones of a single block, and cluster launch control.
#pragma once

#include <cuda.h>

#include "../barriers.cuh"

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

// A map whose box is one whole row.
inline CUtensorMap map_of_rows(void* base, CUtensorMapDataType type, unsigned cols, unsigned rows, unsigned row_bytes) {
  const cuuint64_t dimensions[] = {cols, rows};
  const cuuint64_t strides_bytes[] = {row_bytes};
  const cuuint32_t box[] = {cols, 1};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult status = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled")(
      &map, type, 2, base, dimensions, strides_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

// An im2col map of one line of pixels, each of 4 ints. A copy takes as many pixels as the line has.
inline CUtensorMap map_of_pixels(int* base, unsigned width, int lower_corner, int upper_corner) {
  const cuuint64_t dimensions[] = {4, width, 1};
  const cuuint64_t strides_bytes[] = {16, 16ULL * width};
  const cuuint32_t steps[] = {1, 1, 1};
  CUtensorMap map;
  const CUresult status = driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col")(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 3, base, dimensions, strides_bytes, &lower_corner, &upper_corner, 4, width,
      steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

__device__ __forceinline__ void load_row(void* to, const CUtensorMap& map, int row, Mbarrier& full) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];"
               :
               : "r"(shared_address(to)), "l"(&map), "r"(row), "r"(shared_address(&full))
               : "memory");
}

// Signals `full` in the even block of the pair.
__device__ __forceinline__ void load_row_for_pair(void* to, const CUtensorMap& map, int row, Mbarrier& full) {
  constexpr std::uint32_t kOddRankBit = 1U << 24;
  asm volatile(
      "cp.async.bulk.tensor.2d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, %2}], [%3];"
      :
      : "r"(shared_address(to)), "l"(&map), "r"(row), "r"(shared_address(&full) & ~kOddRankBit)
      : "memory");
}

__device__ __forceinline__ void gather_rows(void* to, const CUtensorMap& map, int4 rows, Mbarrier& full) {
  asm volatile(
      "cp.async.bulk.tensor.2d.tile::gather4.shared::cta.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, %2, %3, %4, %5}], [%6];"
      :
      : "r"(shared_address(to)), "l"(&map), "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w),
        "r"(shared_address(&full))
      : "memory");
}

__device__ __forceinline__ void load_pixels(void* to, const CUtensorMap& map, int w, unsigned short offset,
                                            Mbarrier& full) {
  asm volatile(
      "cp.async.bulk.tensor.3d.im2col.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2, 0}], [%3], "
      "{%4};"
      :
      : "r"(shared_address(to)), "l"(&map), "r"(w), "r"(shared_address(&full)), "h"(offset)
      : "memory");
}

struct NextCluster {
  bool exists;
  int first_block;
};

struct alignas(16) CancelReply {
  // Every block of the cluster gets the reply.
  __device__ __forceinline__ void request(Mbarrier& full) {
    asm volatile(
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128"
        " [%0], [%1];"
        :
        : "r"(shared_address(this)), "r"(shared_address(&full))
        : "memory");
  }

  __device__ __forceinline__ NextCluster read() const {
    int exists;
    int first_block;
    asm volatile(
        "{ .reg .b128 r; .reg .pred p; ld.shared.b128 r, [%2];"
        "  clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, r; selp.u32 %0, 1, 0, p;"
        "  clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %1, r; }"
        : "=r"(exists), "=r"(first_block)
        : "r"(shared_address(this))
        : "memory");
    return {exists != 0, first_block};
  }

  char bytes[16];
};
