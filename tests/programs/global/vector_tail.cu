// The last vector starts inside the allocation and ends outside it.
#include "../program.cuh"

__global__ void copy(const int4* in, int4* out) {
  out[threadIdx.x] = in[threadIdx.x];  // expect here: out-of-bounds global read, 16 bytes
}
// expect: lane 7
// expect: runs 8 bytes past the end of an allocation (120 bytes)

int main() {
  int* out = zeros(32);
  copy<<<1, 8>>>(reinterpret_cast<int4*>(counting(kFixed ? 32 : 30)), reinterpret_cast<int4*>(out));
  return verdict(out, 30, same);
}
