// The program asks for the launch's error, and goes on without that work.
// severity: warning
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  add<<<1, kFixed ? kCount : 2048>>>(values, 0);  // expect here: api-error
  cudaGetLastError();                             // expect: a block must have 1 to 1024 threads
  add<<<1, kCount>>>(values, 0);
  return verdict(values, kCount, same);
}
