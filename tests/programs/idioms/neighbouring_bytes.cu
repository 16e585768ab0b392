// Correct: different warps and blocks write different bytes of one word.
#include "instructions.cuh"

__global__ void interleave(std::uint8_t* out) {
  __shared__ std::uint8_t bytes[64];
  const int at = lane_id() * 2 + warp_id();
  bytes[at] = blockIdx.x == 0 && warp_id() == 0 ? lane_id() : 0;
  __syncwarp();
  out[lane_id() * 4 + blockIdx.x * 2 + warp_id()] = bytes[at];
}

int main() {
  int* out = partly_counting(32, 0);
  interleave<<<2, 64>>>(reinterpret_cast<std::uint8_t*>(out));
  return verdict(out, 32, same);
}
