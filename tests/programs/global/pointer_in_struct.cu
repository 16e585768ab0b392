// The pointer arrives inside a parameter struct, beside a 64-bit pitch that is too wide.
#include "../program.cuh"

struct View {
  long pitch;
  const int* data;
};

__global__ void read_column(View view, int* out) {
  out[threadIdx.x] = view.data[threadIdx.x * view.pitch];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: lane 3
// expect: starts 8 bytes past the end of an allocation (64 bytes)

int main() {
  int* out = zeros(4);
  read_column<<<1, 4>>>({kFixed ? 4 : 6, counting(16)}, out);
  return verdict(out, 4, [](int i) { return 4 * i; });
}
