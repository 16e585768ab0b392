// Only the low half of each word is written, and the mask keeps the high one.
#include "instructions.cuh"

__global__ void unpack(int* out, unsigned mask) {
  __shared__ unsigned words[32];
  reinterpret_cast<volatile std::uint16_t*>(words)[2 * threadIdx.x] = threadIdx.x;
  __syncthreads();
  const unsigned word = words[threadIdx.x];  // expect here: uninitialized-read shared
  out[word & mask & 0x1f001f ? 1 : 0] = 7;
}
// expect: goes into an address...at offset 2 of words

int main() {
  int* out = zeros(2);
  unpack<<<1, 32>>>(out, kFixed ? 0x0000ffff : 0xffff0000);
  return verdict(out, 2, [](int) { return 7; });
}
