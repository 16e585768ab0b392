// The reply goes to both blocks, and only the one that asks for it tells its barrier to expect it.
#include "copies.cuh"

__global__ void __cluster_dims__(2) number_tiles(int* out) {
  __shared__ CancelReply reply;
  __shared__ Mbarrier full;
  full.set_up(1);
  const int rank = blockIdx.x % 2;
  NextCluster next{true, static_cast<int>(blockIdx.x) - rank};
  for (int parity = 0; next.exists; parity ^= 1) {
    cluster_sync();
    if (kFixed || rank == 0) full.arrive_and_expect(sizeof reply);
    if (rank == 0) reply.request(full);
    out[next.first_block + rank] = next.first_block + rank;
    full.wait(parity);  // expect here: deadlock
    next = reply.read();
    proxy_fence();
  }
}
// expect: expected 0 bytes, 16 arrived

int main() {
  int* out = zeros(8);
  number_tiles<<<8, 1>>>(out);
  return verdict(out, 8, same);
}
