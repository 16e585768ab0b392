// Correct: whole vectors go through shared memory and arithmetic, and only the elements inside are stored.
#include "instructions.cuh"

__global__ void twice(const int4* in, int* out, int count) {
  __shared__ int4 tile[8];
  if (threadIdx.x < 8) tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const int value = 2 * reinterpret_cast<volatile int*>(tile)[threadIdx.x];
  if (threadIdx.x < count) out[threadIdx.x] = value;
}

int main() {
  int* out = zeros(21);
  twice<<<1, 32>>>(reinterpret_cast<int4*>(partly_counting(32, 21)), out, 21);
  return verdict(out, 21, [](int i) { return 2 * i; });
}
