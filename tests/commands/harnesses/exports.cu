// Targets whose findings depend on everything that an exported program has to get right.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <tilefuzz/tilefuzz.cuh>

#ifdef NEVER_DEFINED
#include "gather.cuh"
#endif
/* Only what is outside a comment counts:
#include "exports.cu"
*/
#include "gather.cuh"

#ifndef SHIFT
#define SHIFT 0
#endif

namespace tf = tilefuzz;

TILEFUZZ_TARGET(bad_index, TILEFUZZ_TYPES(T, float, double))(tf::Case& c) {
  int sm_count = 0;
  cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0);
  const char* label = c.choice("label", {"plain", "*/ \"odd\" ?\?/\n#error \\"});
  const int rows = c.size("rows", 1, 9);
  auto table = c.input<T>("table", {rows, 5}, tf::pitched(), tf::align(sizeof(T)));
  auto picks = c.input<int>("picks", 32, tf::uniform(0, rows));  // one row too many
  auto out = c.output<T>("out", 32);

  double sum = 0;
  for (const T value : table.result()) sum += value;
  for (const int pick : picks.result()) sum = 3 * sum + pick;
  std::printf("seen: %zu-byte %s, %d SMs, pitch %d, at %d, sum %a\n", sizeof(T),
              label[0] == '*' ? "odd" : label, sm_count, static_cast<int>(table.stride(0)),
              static_cast<int>(reinterpret_cast<std::uintptr_t>(table.data()) % 1024), sum);
  gather<<<1, 32>>>(table.data(), table.stride(0), picks.data(), out.data());
}

TILEFUZZ_TARGET(off_by_one)(tf::Case& c) {
  auto table = c.input<float>("table", 33);
  auto picks = c.input<int>("picks", 32, tf::fill([](std::int64_t i) { return i + SHIFT; }));
  auto out = c.output<float>("out", 32);
  gather<<<1, 32>>>(table.data(), 1, picks.data(), out.data());
  c.expect_close(out, tf::View<float>(table.host().data(), 32));
}
