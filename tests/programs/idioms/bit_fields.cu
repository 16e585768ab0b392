// Correct: setting a bit field reads the word that holds it, before anything has written that word.
#include "instructions.cuh"

struct Flags {
  unsigned kind : 3;
  unsigned index : 9;
  unsigned unused : 20;
};

__global__ void pack(int* out) {
  __shared__ Flags flags[32];
  flags[threadIdx.x].kind = 5;
  flags[threadIdx.x].index = 31 - threadIdx.x;
  __syncthreads();
  const Flags& other = flags[31 - threadIdx.x];
  if (other.kind == 5) out[other.index] = threadIdx.x;
}

int main() {
  int* out = zeros(32);
  pack<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
