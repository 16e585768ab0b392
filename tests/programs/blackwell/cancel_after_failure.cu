// The loop asks for a fixed number of clusters, and goes on asking once there are none.
#include "copies.cuh"

__global__ void number_tiles(int* out) {
  __shared__ CancelReply reply;
  __shared__ Mbarrier full;
  full.set_up(1);
  out[blockIdx.x] = blockIdx.x;
  for (int request = 0; request < 4; ++request) {
    full.arrive_and_expect(sizeof reply);
    reply.request(full);  // expect here: barrier-misuse
    full.wait(request % 2);
    const NextCluster next = reply.read();
    proxy_fence();
    if (next.exists) out[next.first_block] = next.first_block;
    if (kFixed && !next.exists) break;
  }
}
// severity: warning
// expect: after its block has seen a request fail

int main() {
  int* out = zeros(2);
  number_tiles<<<2, 1>>>(out);
  return verdict(out, 2, same);
}
