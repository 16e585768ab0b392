// The last round commits no group, so the wait that lets one group stay open now skips the tile that is needed.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ int stages[2][32];
  for (int next = 0; next <= tiles; ++next) {
    if (next < tiles) start_copy(&stages[next % 2][threadIdx.x], in + next * 32 + threadIdx.x);  // and here
    if (next < tiles || kFixed) commit_copies();
    wait_copies<1>();
    const int tile = next - 1;
    if (tile >= 0) out[tile * 32 + threadIdx.x] = stages[tile % 2][threadIdx.x];  // expect here: race shared
  }
}
// expect: cure: ...cp.async.wait_group

int main() {
  int* out = zeros(96);
  copy<<<1, 32>>>(counting(96), out, 3);
  return verdict(out, 96, same);
}
