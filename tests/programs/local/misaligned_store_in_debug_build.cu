// A fragment is filled with one 16-byte copy. It is on the stack only in a debug build, behind another member.
// builds: G
#include "../program.cuh"

struct alignas(16) State {
  int scale;
  alignas(kFixed ? 16 : 4) int fragment[4];
};

__global__ void scale(const int4* in, int* out) {
  State state{2, {}};
  *reinterpret_cast<int4*>(state.fragment) = *in;  // expect here: misaligned local write, 16 bytes
  for (int i = 0; i < 4; ++i) out[i] = state.scale * state.fragment[i];
}
// expect: this stack slot is 4-byte aligned and is written as 16 bytes: add `alignas(16)`

int main() {
  int* out = zeros(4);
  scale<<<1, 1>>>(reinterpret_cast<int4*>(counting(4)), out);
  return verdict(out, 4, [](int i) { return 2 * i; });
}
