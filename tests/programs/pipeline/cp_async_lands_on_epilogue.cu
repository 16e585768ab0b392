// A prefetch that nobody needs is still on its way when the epilogue reuses the stage.
#include "instructions.cuh"

__global__ void finish(const int* in, int* out) {
  __shared__ int stage[32];
  start_copy(stage + threadIdx.x, in + threadIdx.x);  // and here
  commit_copies();
  if (kFixed) wait_copies<0>();
  __syncthreads();
  stage[threadIdx.x] = threadIdx.x;  // expect here: race shared
  copy_out(out, stage, 32);
}

int main() {
  int* out = zeros(32);
  finish<<<1, 32>>>(counting(32, -3), out);
  return verdict(out, 32, same);
}
