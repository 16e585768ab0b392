// The first kernel has too few threads for the workspace that the second reads.
#include "instructions.cuh"

__global__ void produce(int* workspace) { workspace[threadIdx.x] = threadIdx.x; }

__global__ void consume(const int* workspace, int* out) {
  out[threadIdx.x] = workspace[threadIdx.x] + 1;  // expect here: uninitialized-read global
}
// expect: reaches global memory...at offset 128 of an allocation

int main() {
  int* workspace = partly_counting(40, 0);
  int* out = zeros(40);
  produce<<<1, kFixed ? 40 : 32>>>(workspace);
  consume<<<1, 40>>>(workspace, out);
  return verdict(out, 40, [](int i) { return i + 1; });
}
