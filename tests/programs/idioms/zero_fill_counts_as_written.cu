// Correct: cp.async with no source and a TMA box past its tensor both write zeros.
#include "instructions.cuh"

__global__ void pad(const __grid_constant__ CUtensorMap map, const int* in, int* out) {
  __shared__ __align__(128) int box[32];
  __shared__ int copied[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(sizeof box);
    start_box_load(box, map, 0, 0, full);
  }
  start_copy(copied + threadIdx.x, in + threadIdx.x, threadIdx.x < 8 ? 4 : 0);
  wait_all_copies();
  full.wait(0);
  out[threadIdx.x] = box[threadIdx.x] + copied[threadIdx.x];
}

int main() {
  int* in = partly_counting(32, 8);
  int* out = zeros(32);
  pad<<<1, 32>>>(make_map(in, {8, 1}, 8, {8, 4}), in, out);
  return verdict(out, 32, [](int i) { return i < 8 ? 2 * i : 0; });
}
