// Correct: the kernel reaches one allocation by adding a difference of pointers to another.
#include "../program.cuh"

__global__ void add(const int* a, const int* b, int* out) {
  long distance = b - a;
  asm volatile("" : "+l"(distance));
  out[threadIdx.x] = a[threadIdx.x] + a[distance + threadIdx.x];
}

int main() {
  int* out = zeros(32);
  add<<<1, 32>>>(counting(32), counting(32, 2), out);
  return verdict(out, 32, [](int i) { return 3 * i; });
}
