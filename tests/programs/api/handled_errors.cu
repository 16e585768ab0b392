// A program may provoke errors on purpose, and go on.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  add<<<0, kCount>>>(values, 1);
  require(cudaPeekAtLastError() != cudaSuccess);
  require(cudaGetLastError() != cudaSuccess);
  void* too_much = nullptr;
  require(cudaMalloc(&too_much, size_t{1} << 50) == cudaErrorMemoryAllocation);
  require(cudaGetLastError() == cudaErrorMemoryAllocation);
  add<<<1, kCount>>>(values, 0);
  return verdict(values, kCount, same);
}
