// The second call finds the first one's values in its frame, by luck.
#include "instructions.cuh"

__device__ __noinline__ int pick(int count, int index) {
  int values[16];
  for (int i = 0; i < count; ++i) values[i] = i;
  return values[index];  // expect here: uninitialized-read local
}

__global__ void pick_twice(int* out, int second_count, int index) {
  out[0] = pick(2 * index, index);
  out[1] = pick(second_count, index);
}
// expect: reaches global memory...at offset 32 of the stack frame of pick

int main() {
  int* out = zeros(2);
  pick_twice<<<1, 1>>>(out, kFixed ? 9 : 2, 8);
  return verdict(out, 2, [](int) { return 8; });
}
