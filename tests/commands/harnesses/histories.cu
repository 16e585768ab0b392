// Faults that a GPU shows only by their symptoms, or not at all.
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

// With more than one warp it races. Nothing reads the result, so a GPU sees no fault.
template <int WARPS>
__global__ void rotate(int* out, bool waits) {
  __shared__ int ring[WARPS * 32];
  ring[threadIdx.x] = threadIdx.x + 1;
  if (waits) {
    __syncthreads();
  } else {
    __syncwarp();
  }
  out[threadIdx.x] = ring[(threadIdx.x + 1) % blockDim.x];
}

TILEFUZZ_TARGET(silent_race, TILEFUZZ_VALUES(WARPS, 1, 2), TILEFUZZ_EXPECT("race"))(tf::Case& c) {
  rotate<WARPS>
      <<<1, WARPS * 32>>>(c.scratch<int>("out", WARPS * 32).data(), c.size("n", 1, 20) < 10);
}

// The second warp is so late that the first one surely reads too early.
__global__ void read_too_early(int* out, int* cell, bool waits) {
  if (threadIdx.x == 32) {
    __nanosleep(100'000);
    *cell = 7;
  }
  if (waits) __syncthreads();
  if (threadIdx.x == 0) *out = *cell;
}

TILEFUZZ_TARGET(visible_race)(tf::Case& c) {
  auto out = c.output<int>("out", 1);
  read_too_early<<<1, 64>>>(out.data(), c.scratch<int>("cell", 1, tf::zeros()).data(),
                            c.size("n", 1, 20) < 10);
  c.expect(out.result()[0] == 7, "the value was handed over");
}

// The gpu device does not know the bounds of this block.
__global__ void through_heap(int* out) {
  auto* cell = static_cast<volatile int*>(malloc(sizeof(int)));
  *cell = 7;
  *out = *cell;
  free(const_cast<int*>(cell));
}

TILEFUZZ_TARGET(device_heap)(tf::Case& c) {
  through_heap<<<1, 1>>>(c.scratch<int>("out", c.size("n", 1, 20)).data());
}
