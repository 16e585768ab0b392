// The size of the copy counts one element too many.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  add<<<1, kCount>>>(values, 0);
  int host[kCount + 1];
  const size_t size = (kFixed ? kCount : kCount + 1) * sizeof(int);
  check(cudaMemcpy(host, values, size, cudaMemcpyDeviceToHost));  // expect here: out-of-bounds
  return verdict(values, kCount, same);                           // expect: source runs 4 bytes past the end of
}
