// Planted: the last block to take a ticket adds up partial sums that no fence has released.
//
// It has no reference, since a GPU gets the result wrong only by luck.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

// One warp for each CHUNK elements.
template <int CHUNK>
__global__ void sum(const int* values, int count, int* partial, unsigned* tickets, int* total) {
  const int end = min(count, (blockIdx.x + 1) * CHUNK);
  int own = 0;
  for (int i = blockIdx.x * CHUNK + threadIdx.x; i < end; i += kWarpSize) own += values[i];
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    own += __shfl_xor_sync(0xffffffff, own, distance);
  }
  if (threadIdx.x != 0) return;

  partial[blockIdx.x] = own;
  if (atomicAdd(tickets, 1) != gridDim.x - 1) return;
  __threadfence();
  int all = 0;
#pragma unroll 1
  for (int block = 0; block < gridDim.x; ++block) {
    all += partial[block];  // BUG: the writers need a fence too, before their tickets.
  }
  *total = all;
}

TILEFUZZ_TARGET(unfenced_ticket, TILEFUZZ_VALUES(CHUNK, 128, 512),
                TILEFUZZ_EXPECT("race", "global"))(tf::Case& c) {
  const int n = c.size("n", 1, 3 * CHUNK, tf::tile(CHUNK));
  const int blocks = ceil_div(n, CHUNK);
  auto values = c.input<int>("values", n);
  auto partial = c.scratch<int>("partial", blocks);
  auto tickets = c.scratch<unsigned>("tickets", 1, tf::zeros());
  auto total = c.output<int>("total", 1, tf::zeros());
  sum<CHUNK><<<blocks, kWarpSize>>>(values.data(), n, partial.data(), tickets.data(), total.data());
}
