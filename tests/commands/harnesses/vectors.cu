// A vectorized copy whose last, partial vector is read whole. -DFIXED mends it.
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

template <int WIDTH>
__global__ void copy_vectors(const int* in, int* out, int count) {
  static_assert(WIDTH != 3, "a vector has a power of two elements");
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * WIDTH;
  if (first >= count) return;
  for (int i = first; i < first + WIDTH; ++i) {
#ifdef FIXED
    if (i == count) return;
#endif
    const int value = __ldcv(in + i);  // BUG
    if (i < count) out[i] = value;
  }
}

TILEFUZZ_TARGET(vectors, TILEFUZZ_VALUES(WIDTH, 1, 3, 4, 8))(tf::Case& c) {
  const int threads = c.choice("threads", {32, 64});
  const int count = c.size("count", 1, 300, tf::tile(WIDTH));
  auto in = c.input<int>("in", count, tf::align(sizeof(int)));
  auto out = c.output<int>("out", count);
  copy_vectors<WIDTH><<<(count + threads - 1) / threads, threads>>>(in.data(), out.data(), count);
  c.expect_equal(out, in.host());
}
