// Correct: the swizzle applies to the whole generic address, so both operands of the XOR come from the pointer.
#include "../program.cuh"

__device__ __forceinline__ int& swizzled(int* element) {
  const auto address = reinterpret_cast<std::uintptr_t>(element);
  return *reinterpret_cast<int*>(address ^ (address & 0x380) >> 3);
}

__global__ void reverse(int* out) {
  __shared__ __align__(1024) int tile[256];
  swizzled(tile + threadIdx.x) = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = swizzled(tile + 255 - threadIdx.x);
}

int main() {
  int* out = zeros(256);
  reverse<<<1, 256>>>(out);
  return verdict(out, 256, [](int i) { return 255 - i; });
}
