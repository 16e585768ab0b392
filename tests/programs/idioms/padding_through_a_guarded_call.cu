// Correct: attention takes the logarithm of every row's sum, but outputs none of the padded rows.
#include "instructions.cuh"

__global__ void log_sums(int* out, int count) {
  __shared__ float sums[32];
  const int i = threadIdx.x;
  if (i < count) sums[i] = i;
  __syncthreads();
  const float sum = sums[i];
  sums[i] = sum == 0 ? -1 : logf(sum);
  __syncthreads();
  if (i < count) out[i] = sums[i] < 0 ? 0 : 1;
}

int main() {
  int* out = zeros(20);
  log_sums<<<1, 32>>>(out, 20);
  return verdict(out, 20, [](int i) { return i == 0 ? 0 : 1; });
}
