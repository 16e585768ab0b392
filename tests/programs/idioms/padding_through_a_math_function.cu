// Correct: erff and tanhf branch on their argument, but what they make of the padding is never output.
#include "instructions.cuh"

__global__ void activate(int* out, int count) {
  __shared__ float tile[64];
  const int i = threadIdx.x;
  if (i < count) tile[i] = i;
  __syncthreads();
  const float sum = tanhf(tile[i]) + erff(tile[i]);
  tile[i] = sum > 0 ? sum : 0;
  __syncthreads();
  if (i < count) out[i] = tile[i] > 1 ? 1 : 0;
}

int main() {
  int* out = zeros(50);
  activate<<<1, 64>>>(out, 50);
  return verdict(out, 50, [](int i) { return i == 0 ? 0 : 1; });
}
