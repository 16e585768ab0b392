// Correct on a GPU: a 64-bit flag is polled through its upper half, and four byte flags through their word.
#include "instructions.cuh"

__global__ void upper_half(int* data, std::uint64_t* flag) {
  if (blockIdx.x == 0) {
    data[0] = 1;
    __threadfence();
    *static_cast<volatile std::uint64_t*>(flag) = std::uint64_t{1} << 32;
    return;
  }
  while (reinterpret_cast<volatile unsigned*>(flag)[1] == 0) {
  }
  __threadfence();
  data[1] = data[0];
}

__global__ void four_bytes(int* data, unsigned* flags) {
  if (blockIdx.x < 4) {
    data[blockIdx.x] = 1;
    __threadfence();
    reinterpret_cast<volatile char*>(flags)[blockIdx.x] = 1;
    return;
  }
  while (*static_cast<volatile unsigned*>(flags) != 0x01010101) {
  }
  __threadfence();
  data[4] = data[0] * data[1] * data[2] * data[3];
}

int main() {
  int* data = zeros(7);
  upper_half<<<2, 1>>>(data, reinterpret_cast<std::uint64_t*>(zeros(2)));
  four_bytes<<<5, 1>>>(data + 2, reinterpret_cast<unsigned*>(zeros(1)));
  return verdict(data, 7, [](int) { return 1; });
}
