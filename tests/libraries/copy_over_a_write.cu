// On sm_90 this cuda::memcpy_async is a bulk copy, and libcu++ puts no proxy fence before it.
#include <cuda/barrier>

#include "library.cuh"

__global__ void load_half(int* out, const int* in, bool fences) {
  __shared__ __align__(16) int tile[64];
  __shared__ unsigned long long storage;  // clang allows no constructor in shared memory
  auto& filled = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  if (threadIdx.x == 0) init(&filled, 64);
  tile[threadIdx.x] = 0;
  if (fences) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) cuda::memcpy_async(tile, in, cuda::aligned_size_t<16>(128), filled);
  filled.arrive_and_wait();
  out[threadIdx.x] = tile[threadIdx.x];
}

int main(int count, char**) {
  int* out = unwritten<int>(64);
  load_half<<<1, 64>>>(out, uploaded(std::vector<int>(32, 7)), count > 1);
  const std::vector<int> loaded = downloaded(out, 64);
  require(loaded[31] == 7 && loaded[32] == 0);
}
