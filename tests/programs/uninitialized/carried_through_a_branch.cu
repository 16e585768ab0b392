// The value only chooses between two results, and the choice is output.
#include "instructions.cuh"

__global__ void activate(int* out, int count) {
  __shared__ float row[32];
  if (threadIdx.x < count) row[threadIdx.x] = 9;
  const float value = static_cast<volatile float*>(row)[threadIdx.x];  // expect here: uninitialized-read shared
  out[threadIdx.x] = value > 5 ? 1 : static_cast<int>(tanhf(count) * erff(count));
}

int main() {
  int* out = zeros(32);
  activate<<<1, 32>>>(out, kFixed ? 32 : 18);
  return verdict(out, 32, [](int) { return 1; });
}
