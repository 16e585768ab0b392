// Correct: labels spread by atomicMin until a round changes none, which any thread may say with the same store.
#include "instructions.cuh"

__global__ void spread(int* out) {
  __shared__ int labels[64];
  __shared__ bool changed;
  labels[threadIdx.x] = threadIdx.x;
  do {
    __syncthreads();
    if (threadIdx.x == 0) changed = false;
    const int own = labels[threadIdx.x];
    __syncthreads();
    if (threadIdx.x % 8 != 7 && atomicMin(&labels[threadIdx.x + 1], own) > own) changed = true;
    __syncthreads();
  } while (changed);
  out[threadIdx.x] = labels[threadIdx.x];
}

int main() {
  int* out = zeros(64);
  spread<<<1, 64>>>(out);
  return verdict(out, 64, [](int i) { return i / 8 * 8; });
}
