// Correct: module variables start as zero, and the host writes managed and mapped memory without a CUDA call.
#include "instructions.cuh"

__device__ int offset;

__global__ void add(const int* managed, const int* mapped, int* out) { *out = offset + *managed + *mapped; }

int main() {
  int* managed = nullptr;
  int* mapped = nullptr;
  check(cudaMallocManaged(&managed, sizeof(int)));
  check(cudaHostAlloc(&mapped, sizeof(int), cudaHostAllocMapped));
  *managed = 3;
  *mapped = 4;
  int* out = partly_counting(1, 0);
  add<<<1, 1>>>(managed, mapped, out);
  return verdict(out, 1, [](int) { return 7; });
}
