// Correct: libcu++'s barrier, which a warp leaves for good once it has written its share.
#include "instructions.cuh"

__global__ void rotate(int* out) {
  __shared__ int tile[96];
  __shared__ std::uint64_t storage;
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  if (threadIdx.x == 0) init(&barrier, 96);
  __syncthreads();
  tile[threadIdx.x] = threadIdx.x;
  if (warp_id() == 2) return barrier.arrive_and_drop();
  barrier.arrive_and_wait();
  const int value = tile[threadIdx.x + 32];
  barrier.wait(barrier.arrive());
  tile[threadIdx.x] = value;
  barrier.arrive_and_wait();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  int* out = zeros(64);
  rotate<<<1, 96>>>(out);
  return verdict(out, 64, [](int i) { return 95 - i; });
}
