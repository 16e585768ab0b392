// Correct: threads past the data store a zero and return. nvcc merges that store with the last one.
#include "instructions.cuh"

__global__ void reverse(const float* in, float* out, int count) {
  __shared__ float tile[64];
  const int i = threadIdx.x;
  if (i >= count) {
    out[i] = 0;
    return;
  }
  tile[i] = in[i];
  __syncthreads();
  out[i] = tile[count - 1 - i];
}

int main() {
  int* out = zeros(64);
  reverse<<<1, 64>>>(reinterpret_cast<float*>(counting(64)), reinterpret_cast<float*>(out), 40);
  return verdict(out, 64, [](int i) { return i < 40 ? 39 - i : 0; });
}
