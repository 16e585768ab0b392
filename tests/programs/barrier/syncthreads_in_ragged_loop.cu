// A loop over the data holds a barrier, and some lanes make one trip fewer before the next barrier.
#include "instructions.cuh"

__global__ void fill(int* out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    out[i] = i;
    __syncthreads();  // expect here: barrier-misuse
  }
  out[64 + threadIdx.x] = 1;
  __syncthreads();  // and here
}

int main() {
  int* out = zeros(96);
  fill<<<1, 32>>>(out, kFixed ? 64 : 40);
  return verdict(out, 64, same);
}
