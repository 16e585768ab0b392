// Correct by the rule that volatile accesses never race: the old unrolled tail of a tree reduction.
#include "instructions.cuh"

__global__ void sum(int* out) {
  __shared__ int partial[128];
  count_into(partial, 128);
  if (threadIdx.x < 64) partial[threadIdx.x] += partial[threadIdx.x + 64];
  __syncthreads();
  if (threadIdx.x >= 32) return;
  volatile int* tail = partial;
#pragma unroll
  for (int distance = 32; distance > 0; distance /= 2) tail[threadIdx.x] += tail[threadIdx.x + distance];
  if (threadIdx.x == 0) *out = tail[0];
}

int main() {
  int* out = zeros(1);
  sum<<<1, 128>>>(out);
  return verdict(out, 1, [](int) { return 128 * 127 / 2; });
}
