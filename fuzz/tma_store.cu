// Copies a tensor of rank 1 to 3 by TMA stores that are clipped at its edges, in every swizzle.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/tensor_map.cuh"
#include "common/tma.cuh"

namespace tf = tilefuzz;

// The map covers the first `mapped_cols` columns of `to`, and ordinary stores write the rest.
template <class T, int RANK>
__global__ void store_boxes(const __grid_constant__ CUtensorMap map, Volume<const T> from,
                            Volume<T> to, Box<T> box, int mapped_cols) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  const SharedTile<T> tile{shared, box.rows(), box.size.x, box.layout()};
  const int3 origin = box.origin_of_block();
  for (int i = threadIdx.x; i < box.elements(); i += blockDim.x) {
    const int3 at = origin + box.position_of(i);
    const T value = from.contains(at) ? from[at] : T{};
    tile(i / tile.cols, i % tile.cols) = value;
    if (at.x >= mapped_cols && to.contains(at)) to[at] = value;
  }
  fence_proxy_async();
  __syncthreads();

  if (threadIdx.x == 0) {
    tma_store<RANK>(&map, origin, shared);
    tma_finish_stores();
  }
}

// A store clips rows in whole 16-byte chunks, so a map with a ragged width would let it write past
// their ends. A row must hold at least one chunk.
template <class T, int RANK>
void store_tensor(Volume<const T> from, Volume<T> to, Box<T> box, int warps) {
  Volume<T> whole_chunks = to;
  whole_chunks.size.x -= to.size.x % (kChunkBytes / sizeof(T));
  store_boxes<T, RANK><<<box.grid_over(to.size), warps * kWarpSize, box.shared_bytes()>>>(
      make_tensor_map(RANK, whole_chunks, box), from, to, box, whole_chunks.size.x);
}

TILEFUZZ_TARGET(tma_store, TILEFUZZ_TYPES(T, uint8_t, half, float, double),
                TILEFUZZ_VALUES(RANK, 1, 2, 3), TILEFUZZ_NEEDS_ARCH("sm_90"))(tf::Case& c) {
  constexpr int kChunk = kChunkBytes / sizeof(T);
  const int warps = c.size("warps", 1, 8);
  const Box<T> box = draw_box<T>(c, RANK);
  const int3 size = draw_extent(c, RANK, box.size, kChunk);
  auto from = c.input<T>("from", {size.z, size.y, size.x});
  auto to = c.output<T>("to", from.shape(), tf::pitched(kChunk), tf::align(kChunkBytes));
  store_tensor<T, RANK>(from, to, box, warps);
  c.expect_equal(to, from.host());
}
