// The barrier has slipped into a branch on each thread's own data. The races only follow from that.
#include "instructions.cuh"

__global__ void most(int* out) {
  __shared__ int tile[128];
  const int i = threadIdx.x;
  tile[i] = i * 37 % 101;
  __syncthreads();
  for (int step = 64; step > 0; step /= 2) {
    if (i < step && tile[i + step] > tile[i]) {
      tile[i] = tile[i + step];
      if (!kFixed) __syncthreads();  // expect here: barrier-misuse
    }
    if (kFixed) __syncthreads();
  }
  out[i] = tile[0];
}

int main() {
  int* out = zeros(128);
  most<<<1, 128>>>(out);
  return verdict(out, 128, [](int) { return 100; });
}
