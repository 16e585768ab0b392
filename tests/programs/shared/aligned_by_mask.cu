// Correct: the kernel rounds the address of a byte array up, and so may use it for vectors.
#include "../program.cuh"

__global__ void copy(int4* out) {
  __shared__ char bytes[128 + 15];
  int* row = reinterpret_cast<int*>((reinterpret_cast<std::uintptr_t>(bytes) + 15) & ~std::uintptr_t{15});
  count_into(row, 32);
  out[threadIdx.x] = reinterpret_cast<const int4*>(row)[threadIdx.x];
}

int main() {
  int* out = zeros(32);
  copy<<<1, 8>>>(reinterpret_cast<int4*>(out));
  return verdict(out, 32, same);
}
