// Each half of the warp synchronizes by itself, and then reads from the other half.
#include "instructions.cuh"

__global__ void exchange(int* out, int distance) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x ^ distance;  // and here
  __syncwarp(threadIdx.x < 16 ? 0x0000ffff : 0xffff0000);
  out[threadIdx.x] = tile[threadIdx.x ^ distance];  // expect here: race shared
}

int main() {
  int* out = zeros(32);
  exchange<<<1, 32>>>(out, kFixed ? 8 : 16);
  return verdict(out, 32, same);
}
