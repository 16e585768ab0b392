// Planted: the bulk copy of a ragged last tile is cut short, and its mbarrier expects a whole tile.
//
// The wait gives up, so that no GPU hangs, and the last tile then stays unwritten.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/mbarrier.cuh"

namespace tf = tilefuzz;

constexpr int kPolls = 4096;

__device__ __forceinline__ void bulk_load(void* to, const void* from, int bytes,
                                          Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
      :
      : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&barrier))
      : "memory");
}

// Unlike try_wait, this never suspends the thread, so that giving up takes little time.
__device__ __forceinline__ bool is_over(Mbarrier& barrier) {
  std::uint32_t over;
  asm volatile(
      "{ .reg .pred over;\n"
      "mbarrier.test_wait.parity.shared::cta.b64 over, [%1], 0;\n"
      "selp.u32 %0, 1, 0, over; }"
      : "=r"(over)
      : "r"(shared_address(&barrier))
      : "memory");
  return over != 0;
}

template <int TILE>
__global__ void copy_tiles(const float* from, float* to, int count) {
  __shared__ __align__(16) float tile[TILE];
  __shared__ Mbarrier loaded;
  const int first = blockIdx.x * TILE;
  const int inside = min(TILE, count - first);
  if (threadIdx.x == 0) {
    loaded.init(1);
    fence_proxy_async();
    loaded.arrive_and_expect(sizeof tile);
    bulk_load(tile, from + first, inside * sizeof(float), loaded);
  }
  __syncthreads();

#pragma unroll 1
  for (int poll = 0; !is_over(loaded); ++poll) {  // BUG: the rest of the tile never arrives.
    if (poll == kPolls) return;
  }
  for (int i = threadIdx.x; i < inside; i += blockDim.x) to[first + i] = tile[i];
}

// A bulk copy moves a multiple of 16 bytes.
TILEFUZZ_TARGET(short_last_copy, TILEFUZZ_VALUES(TILE, 256, 1024), TILEFUZZ_NEEDS_ARCH("sm_90"),
                TILEFUZZ_EXPECT("deadlock"))(tf::Case& c) {
  const int n = c.size("n", TILE, 3 * TILE, tf::multiple_of(4), tf::tile(TILE));
  auto from = c.input<float>("from", n);
  auto to = c.output<float>("to", n, tf::partial());
  copy_tiles<TILE><<<ceil_div(n, TILE), kWarpSize>>>(from.data(), to.data(), n);
  c.expect_equal(to, from.host());
}
