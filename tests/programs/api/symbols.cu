// The host writes constant memory and reads a device variable.
#include "kernels.cuh"

__constant__ int steps[2];
__device__ int results[kCount];

__global__ void scale() { results[threadIdx.x] = threadIdx.x * steps[1]; }

int main() {
  const int step = 3;
  check(cudaMemcpyToSymbol(steps, &step, sizeof step, sizeof(int)));
  scale<<<1, kCount>>>();
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, results));
  return verdict(static_cast<int*>(address), kCount, [](int i) { return 3 * i; });
}
