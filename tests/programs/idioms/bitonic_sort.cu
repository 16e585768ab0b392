// Correct: a sorting network whose short strides stay within a warp, and need only __syncwarp.
#include "instructions.cuh"

__global__ void sort(int* out) {
  __shared__ int keys[256];
  for (int i = threadIdx.x; i < 256; i += 128) keys[i] = i * 77 % 256;
  for (int size = 2; size <= 256; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      if (stride >= 32 || size == 2) __syncthreads();
      __syncwarp();
      const int low = 2 * threadIdx.x - threadIdx.x % stride;
      const int a = keys[low], b = keys[low + stride];
      if ((a > b) == ((low & size) == 0)) keys[low] = b, keys[low + stride] = a;
    }
  }
  copy_out(out, keys, 256);
}

int main() {
  int* out = zeros(256);
  sort<<<1, 128>>>(out);
  return verdict(out, 256, same);
}
