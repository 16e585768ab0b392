// Correct: after inval, the bytes of an mbarrier hold data.
#include "instructions.cuh"

__global__ void reuse(int* out) {
  extern __shared__ std::uint64_t buffer[];
  Mbarrier& ready = *reinterpret_cast<Mbarrier*>(buffer);
  ready.set_up(64);
  ready.arrive();
  ready.wait(0);
  __syncthreads();
  if (threadIdx.x == 0) ready.invalidate();
  __syncthreads();
  int* tile = reinterpret_cast<int*>(buffer);
  count_into(tile, 64);
  copy_out(out, tile, 64);
}

int main() {
  int* out = zeros(64);
  reuse<<<1, 64, 64 * sizeof(int)>>>(out);
  return verdict(out, 64, same);
}
