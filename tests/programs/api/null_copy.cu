// A copy goes to a pointer that was never allocated, and nobody looks at the result.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  int* spare = kFixed ? zeros(kCount) : nullptr;
  const int first = 1;
  cudaMemcpy(spare, &first, sizeof first, cudaMemcpyHostToDevice);  // expect here: api-error
  cudaGetLastError();
  add<<<1, kCount>>>(values, 0);
  return verdict(values, kCount, same);
}
