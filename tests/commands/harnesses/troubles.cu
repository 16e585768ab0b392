// Targets that each go wrong in one way, in the harness or in the kernel.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

__global__ void number(int* out, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    out[i] = i;
  }
}

__global__ void wait_for_zero(const volatile int* flag) {
  while (*flag != 0) {
  }
}

__global__ void one_tile_for_each_block(int* out) { out[blockIdx.x] = 1; }

static int run_correctly(tf::Case& c) {
  const int n = c.size("n", 1, 100);
  number<<<1, 32>>>(c.output<int>("out", n).data(), n);
  return n;
}

TILEFUZZ_TARGET(correct)(tf::Case& c) { run_correctly(c); }

TILEFUZZ_TARGET(crashes)(tf::Case& c) {
  const int n = run_correctly(c);
  std::printf("n is %d\n", n);
  if (n % 10 == 7) std::raise(SIGSEGV);
  if (n % 10 == 9) std::exit(0);
}

TILEFUZZ_TARGET(overruns_and_dies)(tf::Case& c) {
  const int ending = c.size("ending", 0, 2);
  const int n = c.size("n", 1, 100);
  number<<<1, 32>>>(c.output<int>("out", std::min(n, 50)).data(), n);
  cudaDeviceSynchronize();
  if (n <= 50) return;
  if (ending == 0) std::abort();
  if (ending == 1) std::exit(3);
  std::raise(SIGSEGV);
}

TILEFUZZ_TARGET(hangs)(tf::Case& c) {
  if (run_correctly(c) == 100) pause();
}

TILEFUZZ_TARGET(spins)(tf::Case& c) {
  wait_for_zero<<<1, 32>>>(c.input<int>("flag", 1, tf::fill(c.flag("stuck"))).data());
}

TILEFUZZ_TARGET(two_faults)(tf::Case& c) {
  const int n = c.size("n", 1, 100);
  const int written = n > 80 ? n + 1 : n % 8 == 5 ? n - 1 : n;
  if (written == n) one_tile_for_each_block<<<n, 1>>>(c.output<int>("tiles", n).data());
  number<<<1, 32>>>(c.output<int>("out", n).data(), written);
}

TILEFUZZ_TARGET(too_many_threads)(tf::Case& c) {
  number<<<1, c.size("threads", 32, 2048, tf::multiple_of(32))>>>(c.output<int>("out", 1).data(),
                                                                  1);
}

TILEFUZZ_TARGET(forgets_to_wrap)(tf::Case& c) {
  int sm_count = 0;
  cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0);
  const int tiles = c.size("tiles", 1, 8);
  one_tile_for_each_block<<<std::min(tiles, sm_count), 1>>>(c.output<int>("out", tiles).data());
}

TILEFUZZ_TARGET(writes_between_rows)(tf::Case& c) {
  auto out = c.output<int>("out", {2, 4}, tf::pitched());
  number<<<1, 32>>>(out.data(), out.stride(0) + 4);
}

TILEFUZZ_TARGET(always_fails)(tf::Case& c) { c.expect(run_correctly(c) < 0, "n is negative"); }

TILEFUZZ_TARGET(mostly_rejects)(tf::Case& c) {
  c.assume(c.input<int>("key", 1, tf::uniform(0, 29)).host()[0] == 0, "lucky key");
  run_correctly(c);
}

TILEFUZZ_TARGET(always_rejects)(tf::Case& c) { c.assume(false, "never"); }

TILEFUZZ_TARGET(never_launches)(tf::Case& c) { c.flag("unused"); }

TILEFUZZ_TARGET(draws_twice)(tf::Case& c) {
  run_correctly(c);
  c.flag("n");
}

TILEFUZZ_TARGET(expects_in_vain, TILEFUZZ_EXPECT("misaligned"))(tf::Case& c) { run_correctly(c); }

__global__ void copy_aligned_by_luck(int4* out) {
  __shared__ __align__(4) int row[32];
  row[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = reinterpret_cast<const int4*>(row)[threadIdx.x % 8];
}

TILEFUZZ_TARGET(warns_and_fails)(tf::Case& c) {
  copy_aligned_by_luck<<<1, 32>>>(c.scratch<int4>("out", 32).data());
  c.expect(false, "it passes");
}

TILEFUZZ_TARGET(slows_down_and_hangs)(tf::Case& c) {
  const int stage = c.size("stage", 0, 2);
  if (stage == 1) sleep(3);
  if (stage == 2) pause();
}
