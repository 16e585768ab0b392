// The trial that tilefuzz doctor puts each device to. Each target is correct at fault=0. At fault=1
// it commits a fault that the hardware would let through, or at worst report without a place.
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

constexpr int kCount = 32;

__global__ void shift(const int* in, int* out, int by) { out[threadIdx.x] = in[threadIdx.x + by]; }

__global__ void shift_through_shared(const int* in, int* out, int by) {
  __shared__ int staged[kCount];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x + by];
}

__global__ void copy_pairs(const int2* in, int2* out) { out[threadIdx.x] = in[threadIdx.x]; }

TILEFUZZ_TARGET(global_overrun, TILEFUZZ_EXPECT("out-of-bounds", "global"))(tf::Case& c) {
  auto in = c.input<int>("in", kCount);
  auto out = c.output<int>("out", kCount);
  shift<<<1, kCount>>>(in.data(), out.data(), c.flag("fault") ? 1 : 0);
  c.expect_equal(out, in.host());
}

TILEFUZZ_TARGET(shared_overrun, TILEFUZZ_EXPECT("out-of-bounds", "shared"))(tf::Case& c) {
  auto in = c.input<int>("in", kCount);
  auto out = c.output<int>("out", kCount);
  shift_through_shared<<<1, kCount>>>(in.data(), out.data(), c.flag("fault") ? 1 : 0);
  c.expect_equal(out, in.host());
}

TILEFUZZ_TARGET(odd_pair, TILEFUZZ_EXPECT("misaligned", "global"))(tf::Case& c) {
  auto in = c.input<int>("in", 2 * kCount + 1);
  auto out = c.output<int2>("out", kCount);
  const int* first = in.data() + (c.flag("fault") ? 1 : 0);
  copy_pairs<<<1, kCount>>>(reinterpret_cast<const int2*>(first), out.data());
}

TILEFUZZ_TARGET(freed_input, TILEFUZZ_EXPECT("use-after-free", "global"))(tf::Case& c) {
  auto out = c.output<int>("out", kCount);
  const bool frees_early = c.flag("fault");
  int* in = nullptr;
  cudaMalloc(&in, kCount * sizeof(int));
  cudaMemset(in, 0, kCount * sizeof(int));
  if (frees_early) cudaFree(in);
  shift<<<1, kCount>>>(in, out.data(), 0);
  if (!frees_early) cudaFree(in);
}
