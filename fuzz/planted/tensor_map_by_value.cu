// Planted: a tensor map passed without __grid_constant__, so that TMA is given a copy on the stack.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/tensor_map.cuh"
#include "../common/tma.cuh"

namespace tf = tilefuzz;

template <int BM, int BN>
__global__ void copy_tile(const CUtensorMap from, Matrix<float> to) {
  __shared__ __align__(128) std::uint8_t shared[BM * BN * sizeof(float)];
  __shared__ Mbarrier loaded;
  if (threadIdx.x == 0) {
    loaded.init(1);
    fence_proxy_async();
  }
  __syncthreads();

  const int row0 = blockIdx.y * BM;
  const int col0 = blockIdx.x * BN;
  if (threadIdx.x == 0) {
    loaded.arrive_and_expect(sizeof shared);
    tma_load<2>(shared, &from, {col0, row0, 0}, loaded);  // BUG: `&from` is a stack address.
  }
  loaded.wait(0);
  const SharedTile<float> tile{shared, BM, BN, TileLayout::packed(BN * sizeof(float))};
  tile.store(to, row0, col0);
}

TILEFUZZ_TARGET(tensor_map_by_value, TILEFUZZ_VALUES(BM, 4, 16), TILEFUZZ_VALUES(BN, 4, 32),
                TILEFUZZ_NEEDS_ARCH("sm_90"), TILEFUZZ_EXPECT("bad-tensor-map"))(tf::Case& c) {
  const int warps = c.size("warps", 1, 4);
  const int rows = c.size("rows", 1, 2 * BM, tf::tile(BM));
  const int cols = c.size("cols", 1, 2 * BN, tf::tile(BN));
  auto from = c.input<float>("from", {rows, cols}, tf::pitched(4), tf::align(16));
  auto to = c.output<float>("to", {rows, cols});

  const CUtensorMap map = make_tensor_map<float>(2, Matrix<float>(from), {{BN, BM, 1}, 0});
  copy_tile<BM, BN><<<grid_of_tiles<float>(to, BM, BN), warps * kWarpSize>>>(map, to);
  c.expect_equal(to, from.host());
}
