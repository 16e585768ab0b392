// The worker releases the reply's place with no proxy fence, so the next reply may overtake its load.
#include "copies.cuh"

__global__ void number_tiles(int* out) {
  __shared__ CancelReply reply;
  __shared__ Mbarrier full;
  __shared__ Mbarrier empty;
  full.set_up(1);
  empty.set_up(64);
  NextCluster next{true, static_cast<int>(blockIdx.x)};
  for (int parity = 0; next.exists; parity ^= 1) {
    if (threadIdx.x == 0) {
      empty.wait(parity ^ 1);
      full.arrive_and_expect(sizeof reply);
      reply.request(full);  // expect here: race shared
    }
    if (threadIdx.x == 32) out[next.first_block] = next.first_block;
    full.wait(parity);
    next = reply.read();  // and here
    if (kFixed) proxy_fence();
    empty.arrive();
  }
}
// expect: fence.proxy.async

int main() {
  int* out = zeros(5);
  number_tiles<<<5, 64>>>(out);
  return verdict(out, 5, same);
}
