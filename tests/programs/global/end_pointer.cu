// Correct: a reverse iterator starts one past the end.
#include "../program.cuh"

__global__ void reverse(const int* end, int* out) { out[threadIdx.x] = *(end - 1 - threadIdx.x); }

int main() {
  int* in = counting(128);
  int* out = zeros(128);
  reverse<<<1, 128>>>(in + 128, out);
  return verdict(out, 128, [](int i) { return 127 - i; });
}
