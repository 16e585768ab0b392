// Tensor maps, entry points, and kernels that state their own block size.
#include <cstdint>
#include <functional>

#include "ask.cuh"

struct Encoding {
  void* base;
  unsigned rank = 3;
  size_t output_offset = 0;
  cuuint64_t extents[3] = {512, 512, 8}, strides[2] = {2048, 1 << 20};
  const cuuint64_t* given_strides = strides;
  cuuint32_t box[3] = {16, 4, 1}, steps[3] = {1, 1, 1};
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
};

void ask_of_map(const std::string& question, const std::function<void(Encoding&)>& change) {
  static void* const base = zeros<float>(64);
  alignas(128) static char output[256];
  Encoding e{base};
  change(e);
  answer("map with " + question,
         cuTensorMapEncodeTiled(reinterpret_cast<CUtensorMap*>(output + e.output_offset),
                                CU_TENSOR_MAP_DATA_TYPE_FLOAT32, e.rank, e.base, e.extents,
                                e.given_strides, e.box, e.steps, e.interleave, e.swizzle, {}, {}));
}
#define MAP(...) ask_of_map(#__VA_ARGS__, [&](Encoding& e) { __VA_ARGS__; })

void ask_of_maps() {
  MAP(e.rank = 1);
  MAP(e.rank = 1, e.given_strides = nullptr);
  MAP(e.output_offset = 16);
  MAP(e.output_offset = 32);
  MAP(e.box[0] = 256, e.box[1] = 228);
  MAP(e.box[0] = 256, e.box[1] = 229);
  MAP(e.box[0] = 256, e.box[1] = 255);
  MAP(e.box[0] = 256, e.box[1] = 128, e.box[2] = 2);
  MAP(e.box[0] = 256, e.box[1] = 256, e.steps[1] = 2);
  MAP(e.box[0] = 256, e.box[1] = 256, e.steps[0] = 2);
  MAP(e.box[0] = 2);
  MAP(e.box[0] = 4, e.steps[0] = 2);
  MAP(e.box[0] = 64, e.swizzle = CU_TENSOR_MAP_SWIZZLE_128B);
  MAP(e.strides[0] = 8);
  MAP(e.strides[1] = 0);
  MAP(e.extents[1] = 0);
  MAP(e.steps[2] = 9);
  for (const int bit : {47, 48, 49, 52, 56, 57, 58, 63}) {
    ask_of_map("a base of 2^" + std::to_string(bit),
               [&](Encoding& e) { e.base = reinterpret_cast<void*>(std::uint64_t{1} << bit); });
  }
  for (const int interleave : {1, 2}) {
    for (const int swizzle : {0, 1, 3}) {
      for (const unsigned row : {1, 4, 8, 64}) {
        ask_of_map("interleave " + std::to_string(interleave) + ", swizzle " +
                       std::to_string(swizzle) + ", row " + std::to_string(row),
                   [&](Encoding& e) {
                     e.interleave = CUtensorMapInterleave(interleave);
                     e.swizzle = CUtensorMapSwizzle(swizzle);
                     e.box[0] = row;
                   });
      }
    }
  }
}

void ask_of_entry_point(const char* name, int version) {
  void* function = nullptr;
  CUdriverProcAddressQueryResult status{};
  const CUresult result = cuGetProcAddress(name, &function, version, 0, &status);
  answer(std::string(name) + " of " + std::to_string(version),
         std::to_string(result) + " " + std::to_string(status) + (function ? " found" : " null"));
}

void ask_of_entry_points() {
  for (const char* name :
       {"cuLinkDestroy", "cuLinkComplete", "cuMemFree", "cuMemFree_v2", "cuLaunchKernelEx",
        "cuLibraryLoadData", "cuGreenCtxCreate", "cuCtxCreate", "cuMemcpyBatchAsync",
        "cuGraphicsGLRegisterBuffer", "cuProfilerStart", "cudaMalloc", "cuNothing"}) {
    for (const int version : {11000, 12000, 13000}) ask_of_entry_point(name, version);
  }
  ask_of_entry_point("cuInit", 1000);
  ask_of_entry_point("cuInit", 99000);
}

// clang-tidy reads this file too, and clang lacks the attribute.
#ifndef __NVCC__
#undef __block_size__
#define __block_size__(...)
#endif

__device__ void tell_shape(unsigned* out) {
  if (threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y == 0)
    *out = gridDim.x * 1000000 + gridDim.y * 10000 + blockDim.x * 100 + blockDim.y;
}
__global__ void __block_size__((16, 2, 1), (2, 2, 1)) in_clusters(unsigned* out) {
  tell_shape(out);
}
__global__ void __block_size__((16, 2, 1)) in_blocks(unsigned* out) { tell_shape(out); }

void ask_of_block_sizes() {
  for (const auto kernel : {in_clusters, in_blocks}) {
    for (const dim3 block : {dim3(1), dim3(16, 2), dim3(32), dim3(8)}) {
      unsigned* out = zeros<unsigned>();
      kernel<<<dim3(3, 1), block>>>(out);
      const std::string error = name_of(cudaGetLastError());
      answer(std::string(kernel == in_clusters ? "in_clusters" : "in_blocks") + " given " +
                 std::to_string(block.x) + "x" + std::to_string(block.y),
             error + " " + std::to_string(value_at(out)));
    }
  }
}

int main() {
  ask_of_maps();
  ask_of_entry_points();
  ask_of_block_sizes();
}
