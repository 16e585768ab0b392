// The loop works on the next tile before it looks whether there is one.
#include "copies.cuh"

__global__ void number_tiles(int* out) {
  __shared__ CancelReply reply;
  __shared__ Mbarrier full;
  full.set_up(1);
  out[blockIdx.x] = blockIdx.x;
  for (int parity = 0;; parity ^= 1) {
    full.arrive_and_expect(sizeof reply);
    reply.request(full);
    full.wait(parity);
    const NextCluster next = reply.read();  // expect here: uninitialized-read
    proxy_fence();
    if (!kFixed || next.exists) out[next.first_block] = next.first_block;
    if (!next.exists) break;
  }
}
// expect: try_cancel that failed

int main() {
  int* out = zeros(2);
  number_tiles<<<2, 1>>>(out);
  return verdict(out, 2, same);
}
