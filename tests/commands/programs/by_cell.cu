// A program whose fate depends on the build or the arch, as a macro chooses.
#include <cstdio>
#include <string>

#if defined(REFUSES_SM_75) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error this kernel needs Ampere
#endif

__global__ void fill(int* out) {
#if defined(USES_CP_ASYNC)
  asm volatile("cp.async.commit_group;");
#elif defined(USES_REDUX)
  *out = __reduce_add_sync(1, *out);
#elif defined(HAS_TYPO) && __CUDA_ARCH__ == 750
  misspelt_fallback();
#elif defined(OVERRUNS_IN_G) && defined(__CUDACC_DEBUG__)
  out[threadIdx.x + 1] = 1;  // overrun
#elif defined(HAS_LARGE_TILE)
  __shared__ int tile[20'000];
  tile[*out] = 1;
  *out = tile[out[threadIdx.x]];
#endif
}

int main(int argc, char** argv) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  if (argc > 2 && major < std::stoi(argv[2])) return 0;

  const int shared_bytes = argc > 1 ? std::stoi(argv[1]) * 1024 : 0;
  int* out = nullptr;
  cudaMalloc(&out, sizeof(int));
  cudaMemset(out, 0, sizeof(int));
  cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  fill<<<1, 1, shared_bytes>>>(out);
#ifdef FAILS_UNINSTRUMENTED
  if (std::getenv("TILEFUZZ_UNINSTRUMENTED") != nullptr) return 7;
#endif
  std::puts("the program's own output");
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
