// The launch asks for no dynamic shared memory at all.
#include "../program.cuh"

__global__ void number(int* out) {
  extern __shared__ int window[];
  window[threadIdx.x] = threadIdx.x;  // expect here: out-of-bounds shared write, 4 bytes
  copy_out(out, window, 32);
}
// expect: dynamic shared memory (0 bytes
// expect: give its size as the third argument

int main() {
  int* out = zeros(32);
  number<<<1, 32, kFixed ? 128 : 0>>>(out);
  return verdict(out, 32, same);
}
