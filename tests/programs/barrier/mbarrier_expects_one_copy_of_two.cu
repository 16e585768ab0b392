// The phase can end when either tile has arrived.
#include "instructions.cuh"

__global__ void add(const int* in, int* out, int bytes) {
  __shared__ __align__(16) int a[32], b[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(bytes);
    start_load(a, in, sizeof a, full);
    start_load(b, in, sizeof b, full);  // and here
  }
  full.wait(0);
  out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // expect here: race shared
}

int main() {
  int* out = zeros(32);
  add<<<1, 32>>>(counting(32), out, kFixed ? 256 : 128);
  return verdict(out, 32, [](int i) { return 2 * i; });
}
