// A thread clears its input while the copy may not have read it.
#include "instructions.cuh"

__global__ void take(int* in, int* out) {
  __shared__ int tile[32];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // and here
  if (kFixed) wait_all_copies();
  in[threadIdx.x] = -1;  // expect here: race global
  wait_all_copies();
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int* out = zeros(32);
  take<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, same);
}
