// Correct: a pair of an int and a double has four bytes of padding, which the compiler may copy by themselves.
#include "instructions.cuh"

struct Pair {
  int key;
  double value;
};

__global__ void build(Pair* pairs, int* out) {
  __shared__ Pair staged[32];
  staged[threadIdx.x].key = 31 - threadIdx.x;
  staged[threadIdx.x].value = 0.5;
  __syncthreads();
  pairs[threadIdx.x] = staged[31 - threadIdx.x];
  out[threadIdx.x] = pairs[threadIdx.x].key;
}

int main() {
  int* out = zeros(32);
  build<<<1, 32>>>(reinterpret_cast<Pair*>(partly_counting(32 * 4, 0)), out);
  return verdict(out, 32, same);
}
