// Planted: a 128-bit copy into a fragment of halves that is aligned only for one half.
//
// Optimized, the fragment lives in registers and has no address. A debug build puts it on the
// stack.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

constexpr int kPerCopy = sizeof(uint4) / sizeof(half);

// The elements that one thread holds.
template <int COUNT>
struct Fragment {
  __device__ void load(const half* from, int available) {
    if (available >= COUNT) {
      for (int i = 0; i < COUNT; i += kPerCopy) {
        const uint4 bits = *reinterpret_cast<const uint4*>(from + i);
        *reinterpret_cast<uint4*>(elements + i) = bits;  // BUG: `elements` lacks alignas(16).
      }
    } else {
      for (int i = 0; i < COUNT; ++i) elements[i] = i < available ? from[i] : half{};
    }
  }

  __device__ void scale(const half& factor) {
    for (half& element : elements) element *= factor;
  }

  half elements[COUNT];
};

template <int COUNT>
__global__ void scale_vector(const half* x, half* y, int n, float factor) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * COUNT;
  if (first >= n) return;
  const half rounded_factor = factor;
  Fragment<COUNT> fragment;
  fragment.load(x + first, n - first);
  fragment.scale(rounded_factor);
  for (int i = 0; i < COUNT; ++i) {
    if (first + i < n) y[first + i] = fragment.elements[i];
  }
}

TILEFUZZ_TARGET(fragment_copy, TILEFUZZ_VALUES(COUNT, 8, 16), TILEFUZZ_BUILDS("O3", "G"),
                TILEFUZZ_EXPECT("misaligned", "local"))(tf::Case& c) {
  constexpr float kFactor = 2;
  const int threads = c.size("warps", 1, 4) * kWarpSize;
  const int n = c.size("n", 1, 2 * threads * COUNT, tf::tile(COUNT));
  auto x = c.input<half>("x", n, tf::align(16));
  auto y = c.output<half>("y", n);
  scale_vector<COUNT><<<ceil_div(n, threads * COUNT), threads>>>(x.data(), y.data(), n, kFactor);

  tf::Tensor<float> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = kFactor * float(x.host()[i]);
  c.expect_close(y, expected);
}
