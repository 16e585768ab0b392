// Each lane of one st.async tells another block, at that block's own mbarrier.
#include "instructions.cuh"

__device__ __forceinline__ std::uint32_t in_block(const void* variable, unsigned rank) {
  std::uint32_t at;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(at) : "r"(shared_address(variable)), "r"(rank));
  return at;
}

__global__ void __cluster_dims__(2, 1, 1) announce(int* out) {
  __shared__ int slot;
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) full.arrive_and_expect(sizeof slot);
  cluster_sync();
  if (blockIdx.x == 0 && threadIdx.x < 2) {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"  // and here
                 :
                 : "r"(in_block(&slot, threadIdx.x)), "r"(threadIdx.x), "r"(in_block(&full, threadIdx.x))
                 : "memory");
  }
  if (kFixed || blockIdx.x == 0) full.wait(0);
  if (threadIdx.x == 0) out[blockIdx.x] = slot;  // expect here: race shared
  full.wait(0);
  cluster_sync();
}

int main() {
  int* out = zeros(2);
  announce<<<2, 32>>>(out);
  return verdict(out, 2, same);
}
