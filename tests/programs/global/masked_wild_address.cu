// Correct: lanes whose predicate is false hold wild, misaligned addresses, and a prefetch runs ahead of the data.
#include "../program.cuh"

__global__ void masked_copy(const int* in, int* out, int n) {
  const int i = threadIdx.x;
  const char* from = reinterpret_cast<const char*>(in + i) + (i < n ? 0 : (1L << 40) + 1);
  int value = -1;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in + i + 32));
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, %3; @p ld.global.b32 %0, [%1]; }"
               : "+r"(value)
               : "l"(from), "r"(i), "r"(n));
  out[i] = value;
}

int main() {
  int* out = zeros(32);
  masked_copy<<<1, 32>>>(counting(20), out, 20);
  return verdict(out, 32, [](int i) { return i < 20 ? i : -1; });
}
