// A counter is zeroed by a plain store while another warp may already add to it.
#include "instructions.cuh"

__global__ void count(int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;  // and here
  if (kFixed) __syncthreads();
  if (warp_id() == 1) atomicAdd(&total, 1);  // expect here: race shared
  copy_out(out, &total, 1);
}

int main() {
  int* out = zeros(1);
  count<<<1, 64>>>(out);
  return verdict(out, 1, [](int) { return 32; });
}
