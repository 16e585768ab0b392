// Copying bytes from one allocation to another does not make them initialized.
#include "instructions.cuh"

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // expect here: uninitialized-read global
}
// expect: reaches global memory...at offset 64 of an allocation

int main() {
  int* in = zeros(32);
  int* out = zeros(32);
  check(cudaMemcpy(in, partly_counting(32, kFixed ? 32 : 16), 32 * sizeof(int), cudaMemcpyDeviceToDevice));
  twice<<<1, 32>>>(in, out);
  return verdict(out, 32, [](int i) { return 2 * i; });
}
