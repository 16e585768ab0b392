// Correct: recursive calls read and write the frames of those above them.
#include "../program.cuh"

__device__ __noinline__ void add_down_to_zero(int n, int* total) {
  int below = 0;
  if (n > 0) add_down_to_zero(n - 1, &below);
  *total = below + n;
}

__global__ void triangle(int* out) { add_down_to_zero(threadIdx.x, out + threadIdx.x); }

int main() {
  int* out = zeros(6);
  triangle<<<1, 6>>>(out);
  return verdict(out, 6, [](int i) { return i * (i + 1) / 2; });
}
