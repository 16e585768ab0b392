// Correct: one buffer holds bytes, then 64-bit sums, then each warp's own scan, as a union of scratch does.
#include "instructions.cuh"

__global__ void phases(int* out) {
  __shared__ union {
    unsigned char bytes[64];
    unsigned long long sums[2];
    int scans[2][32];
  } scratch;
  scratch.bytes[threadIdx.x] = 1;
  __syncthreads();
  const int one = scratch.bytes[63 - threadIdx.x];
  __syncthreads();
  if (lane_id() == 0) scratch.sums[warp_id()] = 0;
  __syncwarp();
  atomicAdd(&scratch.sums[warp_id()], one);
  __syncwarp();
  int value = scratch.sums[warp_id()] / 32;
  __syncthreads();
  for (int step = 1; step < 32; step *= 2) {
    scratch.scans[warp_id()][lane_id()] = value;
    __syncwarp();
    if (lane_id() >= step) value += scratch.scans[warp_id()][lane_id() - step];
    __syncwarp();
  }
  out[threadIdx.x] = value;
}

int main() {
  int* out = zeros(64);
  phases<<<1, 64>>>(out);
  return verdict(out, 64, [](int i) { return i % 32 + 1; });
}
