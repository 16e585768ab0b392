// The mbarrier lies in the same dynamic buffer as a tile, and clearing the tile wipes it.
#include "instructions.cuh"

__global__ void clear(int* out, int words) {
  extern __shared__ std::uint64_t buffer[];
  Mbarrier& ready = *reinterpret_cast<Mbarrier*>(buffer + 8);
  ready.init(1);
  for (int i = 0; i < words; ++i) buffer[i] = 0;  // and here
  ready.arrive();                                 // expect here: barrier-misuse
  *out = ready.try_wait(0);
}

int main() {
  int* out = zeros(1);
  clear<<<1, 1, 9 * sizeof(std::uint64_t)>>>(out, kFixed ? 8 : 9);
  return verdict(out, 1, [](int) { return 1; });
}
