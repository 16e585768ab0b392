// The launch asks for four bytes too few. Hardware rounds the window up, and does not notice.
#include "../program.cuh"

__global__ void number(int* out) {
  extern __shared__ int window[];
  window[threadIdx.x] = threadIdx.x;  // expect here: out-of-bounds shared write, 4 bytes
  copy_out(out, window, 31);
}
// expect: lane 31
// expect: starts 0 bytes past the end of dynamic shared memory (124 bytes

int main() {
  int* out = zeros(31);
  number<<<1, 32, kFixed ? 128 : 124>>>(out);
  return verdict(out, 31, same);
}
