// Tensor maps and tensor copies, for the programs of this folder.
#pragma once

#include <cuda.h>

#include "../bulk/instructions.cuh"

struct Extent {
  unsigned cols;
  unsigned rows;
};

// A map of ints whose rows lie `pitch` elements apart.
inline CUtensorMap make_map(int* base, Extent size, unsigned pitch, Extent box,
                            CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE, int rank = 2) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault));
  const cuuint64_t dimensions[] = {size.cols, size.rows};
  const cuuint64_t strides_bytes[] = {pitch * sizeof(int)};
  const cuuint32_t box_size[] = {box.cols, box.rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, rank, base, dimensions, strides_bytes, box_size, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

// Each of these runs its copy to the end, and is for a block of one thread.

__device__ __forceinline__ void load_box(void* to, const void* map, int x, int y, int bytes, void* barrier) {
  expect_bytes(barrier, bytes);
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(to)), "l"(map), "r"(x), "r"(y), "r"(shared_address(barrier))
               : "memory");
  wait_for(barrier);
}

__device__ __forceinline__ void store_box(const void* map, int x, int y, const void* from) {
  publish_shared();
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :
               : "l"(map), "r"(x), "r"(y), "r"(shared_address(from))
               : "memory");
  finish_stores();
}
