// Correct: cuda::memcpy_async refills a tile that was changed in place, as a bulk copy and as small ones.
#include "instructions.cuh"

template <int kAlignment>
__global__ void add_one(int* out, const int* in, int tiles) {
  __shared__ __align__(16) int tile[64];
  __shared__ unsigned long long storage;  // clang allows no constructor in shared memory
  auto& filled = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&filled, block.size());
  block.sync();
  for (int i = 0; i < tiles; ++i) {
    cuda::memcpy_async(block, tile, in + 64 * i, cuda::aligned_size_t<kAlignment>(sizeof tile), filled);
    filled.arrive_and_wait();
    tile[63 - threadIdx.x] += 1;
    block.sync();
    out[64 * i + threadIdx.x] = tile[threadIdx.x];
    block.sync();
  }
}

int main() {
  int* out = zeros(384);
  const int* in = counting(384);
  add_one<16><<<1, 64>>>(out, in, 3);
  add_one<4><<<1, 64>>>(out + 192, in + 192, 3);
  return verdict(out, 384, [](int i) { return i + 1; });
}
