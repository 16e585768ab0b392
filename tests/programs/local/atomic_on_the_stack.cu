// A generic atomic is given a stack address, and atomics work only in global and shared memory.
#include "../program.cuh"

__global__ void count(int* out, bool in_place) {
  int own = 0;
  int* counter = in_place ? out : &own;
  asm volatile("red.add.s32 [%0], 1;" ::"l"(counter) : "memory");  // expect here: out-of-bounds local update
  *out += own;
}
// expect: this instruction cannot use the stack

int main() {
  int* out = zeros(1);
  count<<<1, 1>>>(out, kFixed);
  return verdict(out, 1, [](int) { return 1; });
}
