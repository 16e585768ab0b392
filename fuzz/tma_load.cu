// Surrounds a tensor of rank 1 to 3 with zeros, by TMA loads that overhang it, in every swizzle.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/tensor_map.cuh"
#include "common/tma.cuh"

namespace tf = tilefuzz;

template <class T, int RANK>
__global__ void add_halo(const __grid_constant__ CUtensorMap from, Volume<T> to, Box<T> box,
                         int3 halo) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  __shared__ Mbarrier loaded;
  if (threadIdx.x == 0) {
    loaded.init(1);
    fence_proxy_async();
  }
  __syncthreads();

  const int3 origin = box.origin_of_block();
  if (threadIdx.x == 0) {
    loaded.arrive_and_expect(box.elements() * sizeof(T));
    tma_load<RANK>(shared, &from, origin - halo, loaded);
  }
  loaded.wait(0);

  const SharedTile<T> tile{shared, box.rows(), box.size.x, box.layout()};
  for (int i = threadIdx.x; i < box.elements(); i += blockDim.x) {
    const int3 at = origin + box.position_of(i);
    if (to.contains(at)) to[at] = tile(i / tile.cols, i % tile.cols);
  }
}

// A box must start on a 16-byte boundary, so halo.x must be a whole number of chunks.
template <class T, int RANK>
void load_with_halo(Volume<const T> from, Volume<T> to, Box<T> box, int3 halo, int warps) {
  add_halo<T, RANK><<<box.grid_over(to.size), warps * kWarpSize, box.shared_bytes()>>>(
      make_tensor_map(RANK, from, box), to, box, halo);
}

template <class T>
tf::Tensor<T> with_halo(const tf::View<T>& tensor, const tf::Shape& shape, int3 halo) {
  tf::Tensor<T> result(shape);
  for (int z = 0; z < tensor.size(0); ++z) {
    for (int y = 0; y < tensor.size(1); ++y) {
      for (int x = 0; x < tensor.size(2); ++x) {
        result(z + halo.z, y + halo.y, x + halo.x) = tensor(z, y, x);
      }
    }
  }
  return result;
}

TILEFUZZ_TARGET(tma_load, TILEFUZZ_TYPES(T, uint8_t, half, float, double),
                TILEFUZZ_VALUES(RANK, 1, 2, 3), TILEFUZZ_NEEDS_ARCH("sm_90"))(tf::Case& c) {
  constexpr int kChunk = kChunkBytes / sizeof(T);
  const int warps = c.size("warps", 1, 8);
  const Box<T> box = draw_box<T>(c, RANK);
  const int3 size = draw_extent(c, RANK, box.size);
  const int3 halo = c.flag("halo") ? int3{kChunk, RANK >= 2, RANK >= 3} : int3{};
  const int3 outer = halo + size + halo;
  auto from =
      c.input<T>("from", {size.z, size.y, size.x}, tf::pitched(kChunk), tf::align(kChunkBytes));
  auto to = c.output<T>("to", {outer.z, outer.y, outer.x});
  load_with_halo<T, RANK>(from, to, box, halo, warps);
  c.expect_equal(to, with_halo(from.host(), to.shape(), halo));
}
