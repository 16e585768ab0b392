// A plain load reads a counter that another warp may still add to.
#include "instructions.cuh"

__global__ void count(int* out) {
  __shared__ int total;
  count_into(&total, 1);
  if (warp_id() == 0) atomicAdd(&total, 1);  // and here
  if (kFixed) __syncthreads();
  if (threadIdx.x == 32) *out = total;  // expect here: race shared
}

int main() {
  int* out = zeros(1);
  count<<<1, 64>>>(out);
  return verdict(out, 1, [](int) { return 32; });
}
