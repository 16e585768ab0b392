// Encodes tensor maps. The driver's function comes through the runtime, so nothing links libcuda.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <type_traits>

#include "volume.cuh"

inline void require_success(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with error %d\n", call, status);
  std::abort();
}

inline auto* tensor_map_encoder() {
  static void* const encoder = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    constexpr unsigned kIntroducedIn = 12000;
    require_success(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function,
                                                     kIntroducedIn, cudaEnableDefault),
                    "cudaGetDriverEntryPointByVersion");
#else
    require_success(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault),
                    "cudaGetDriverEntryPoint");
#endif
    return function;
  }();
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encoder);
}

// A plain copy needs only the size of an element.
constexpr CUtensorMapDataType data_type_of_size(int bytes) {
  return bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
         : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
         : bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                      : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

constexpr CUtensorMapSwizzle swizzle_of_span(int bytes) {
  return bytes == 0    ? CU_TENSOR_MAP_SWIZZLE_NONE
         : bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
         : bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                       : CU_TENSOR_MAP_SWIZZLE_128B;
}

// The tensor's address and pitches must be multiples of 16 bytes.
template <class T>
CUtensorMap make_tensor_map(int rank, const Volume<T>& tensor,
                            const Box<std::remove_const_t<T>>& box) {
  const cuuint64_t size[] = {cuuint64_t(tensor.size.x), cuuint64_t(tensor.size.y),
                             cuuint64_t(tensor.size.z)};
  const cuuint64_t strides_bytes[] = {tensor.row_pitch * sizeof(T), tensor.plane_pitch * sizeof(T)};
  const cuuint32_t box_size[] = {cuuint32_t(box.size.x), cuuint32_t(box.size.y),
                                 cuuint32_t(box.size.z)};
  const cuuint32_t element_strides[] = {1, 1, 1};
  CUtensorMap map;
  require_success(
      tensor_map_encoder()(&map, data_type_of_size(sizeof(T)), rank,
                           const_cast<std::remove_const_t<T>*>(tensor.data), size, strides_bytes,
                           box_size, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                           swizzle_of_span(box.swizzle_bytes), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "cuTensorMapEncodeTiled");
  return map;
}
