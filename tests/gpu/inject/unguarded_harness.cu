// Built without PTX, so no guard stops the store through a null pointer from 20 threads on.
#include <tilefuzz/tilefuzz.cuh>

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

TILEFUZZ_TARGET(kills_its_context)(tilefuzz::Case& c) {
  const int threads = c.size("threads", 1, 32);
  int* out = c.output<int>("out", threads).data();
  fill<<<1, threads>>>(threads < 20 ? out : nullptr);
}
