// Kernels reach pinned, registered and pooled memory.
#include "kernels.cuh"

alignas(4096) int own[1024];

int main() {
  constexpr size_t kBytes = kCount * sizeof(int);
  int *pinned, *registered, *pooled;
  check(cudaMallocHost(&pinned, kBytes));
  for (int i = 0; i < kCount; ++i) pinned[i] = i;
  add<<<1, kCount>>>(pinned, 1);

  check(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  check(cudaHostGetDevicePointer(&registered, own, 0));
  check(cudaMemcpy(registered, pinned, kBytes, cudaMemcpyDefault));
  add<<<1, kCount>>>(registered, 10);

  check(cudaMallocAsync(&pooled, kBytes, nullptr));
  check(cudaMemcpy(pooled, registered, kBytes, cudaMemcpyDefault));
  add<<<1, kCount>>>(pooled, 100);
  check(cudaFreeHost(pinned));
  check(cudaHostUnregister(own));
  return verdict(pooled, kCount, [](int i) { return i + 111; });
}
