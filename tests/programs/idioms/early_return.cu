// Correct: threads past the data return before the barriers, whole warps and part of one.
#include "instructions.cuh"

__global__ void reverse(int* out, int count) {
  __shared__ int tile[128];
  if (threadIdx.x >= count) return;
  tile[threadIdx.x] = count - 1 - threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

int main() {
  int* out = zeros(45);
  reverse<<<1, 128>>>(out, 45);
  return verdict(out, 45, same);
}
