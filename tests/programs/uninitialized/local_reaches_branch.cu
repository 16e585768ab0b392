// A traversal pops one entry more than it pushed.
#include "instructions.cuh"

__global__ void walk(int* out, int pushed, int top) {
  int stack[16];
  for (int i = 0; i < pushed; ++i) stack[i] = i;
  const int node = stack[top];  // expect here: uninitialized-read local
  if (node == 4) *out = 1;
}
// expect: decides a branch...at offset 16 of the stack frame of walk

int main() {
  int* out = zeros(1);
  walk<<<1, 1>>>(out, kFixed ? 5 : 4, 4);
  return verdict(out, 1, [](int) { return 1; });
}
