// Targets whose fate depends on the build, the arch or the point.
#include <algorithm>
#include <cstdlib>
#include <tilefuzz/tilefuzz.cuh>
#include <vector>

namespace tf = tilefuzz;

#ifdef __CUDACC_DEBUG__
constexpr bool kIsDebug = true;
#else
constexpr bool kIsDebug = false;
#endif

// The last element is `step` higher if there are more than `limit`.
__global__ void ones(float* out, int count, int limit, float step) {
  for (int i = 0; i < count; ++i) out[i] = i == count - 1 && count > limit ? 1 + step : 1;
}

template <int TILE>
__global__ void clear(int* out, int count) {
  if constexpr (TILE == 4) asm volatile("cp.async.commit_group;");
  for (int i = 0; i < count + (kIsDebug && TILE == 2 && count > 2); ++i) out[i] = 0;
}

static tf::Buffer<float> run_ones(tf::Case& c, int limit, float step) {
  const int n = c.size("n", 1, 9);
  auto out = c.output<float>("out", n);
  ones<<<1, 1>>>(out.data(), n, limit, step);
  return out;
}

TILEFUZZ_TARGET(overruns, TILEFUZZ_VALUES(TILE, 1, 2, 4))(tf::Case& c) {
  const int n = c.size("n", 1, 9);
  clear<TILE><<<1, 1>>>(c.output<int>("out", n).data(), n);
}

TILEFUZZ_TARGET(differs)(tf::Case& c) { run_ones(c, 4, kIsDebug ? 0.01F : 0); }

TILEFUZZ_TARGET(differs_within_tolerance)(tf::Case& c) {
  auto out = run_ones(c, 4, kIsDebug ? 0.01F : 0);
  c.expect_close(out, std::vector<float>(out.size(), 1), tf::atol(0.02));
}

// Each build is within the tolerance of the reference, but not of the other.
TILEFUZZ_TARGET(differs_beyond_tolerance)(tf::Case& c) {
  auto out = run_ones(c, 4, kIsDebug ? 0.015F : -0.015F);
  c.expect_close(out, std::vector<float>(out.size(), 1), tf::atol(0.02));
}

TILEFUZZ_TARGET(judges_for_itself)(tf::Case& c) {
  const auto result = run_ones(c, 4, kIsDebug ? 5 : 0).result();
  c.expect(*std::min_element(result.data(), result.data() + result.size()) >= 1, "at least 1");
}

TILEFUZZ_TARGET(needs_hopper, TILEFUZZ_NEEDS_ARCH("sm_90"))(tf::Case& c) { run_ones(c, 0, 0); }

// These two stand in for a fault of ptxas that the guards happen to hide.
static bool is_uninstrumented() { return std::getenv("TILEFUZZ_UNINSTRUMENTED") != nullptr; }

TILEFUZZ_TARGET(wrong_uninstrumented)(tf::Case& c) { run_ones(c, 4, is_uninstrumented() ? 1 : 0); }

TILEFUZZ_TARGET(crashes_uninstrumented)(tf::Case& c) {
  if (run_ones(c, 0, 0).size() > 4 && is_uninstrumented()) ones<<<1, 1>>>(nullptr, 1, 0, 0);
}
