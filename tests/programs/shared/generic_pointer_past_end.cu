// A called function reads shared memory through a generic pointer, and the report names both frames.
#include "../program.cuh"

__device__ __noinline__ int element_at(const int* array, int index) {
  return array[index];  // expect here: out-of-bounds shared read, 4 bytes
}

__global__ void gather(const int* indices, int* out) {
  __shared__ int row[32];
  count_into(row, 32);
  out[threadIdx.x] = element_at(row, element_at(indices, threadIdx.x + !kFixed));
}
// expect: starts 0 bytes past the end of row (128 bytes
// expect: generic_pointer_past_end.cu:11

int main() {
  int* out = zeros(32);
  gather<<<1, 32>>>(counting(33), out);
  return verdict(out, 32, same);
}
