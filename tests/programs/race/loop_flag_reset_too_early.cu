// The flag is reset while slower warps have yet to test it. They leave the loop and its barriers.
#include "instructions.cuh"

__global__ void halve(int* values) {
  __shared__ int changed;
  int value = values[threadIdx.x];
  do {
    if (kFixed) __syncthreads();
    if (threadIdx.x == 0) changed = 0;  // expect here: race shared
    __syncthreads();
    if (value > 0) changed = 1;
    value /= 2;
    __syncthreads();
  } while (changed != 0);  // and here
  values[threadIdx.x] = value;
}
// expect: cure: ...__syncthreads

int main() {
  int* values = counting(64);
  halve<<<1, 64>>>(values);
  return verdict(values, 64, [](int) { return 0; });
}
