// The kernel is given the host's array in place of its copy.
#include "../program.cuh"

__global__ void fetch(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: cure: ...cudaMalloc

int main() {
  static int on_host[32];
  int* out = counting(32);
  fetch<<<1, 32>>>(kFixed ? on_device(on_host, 32) : on_host, out);
  return verdict(out, 32, [](int) { return 0; });
}
