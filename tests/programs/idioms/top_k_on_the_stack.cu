// Correct: an insertion sort into an array that fills as it goes. The compiler may load a slot ahead of its test.
#include "instructions.cuh"

__global__ void smallest(int* out, const int* in, int count) {
  int best[4];
  int held = 0;
  for (int i = 0; i < count; ++i) {
    const int value = in[(i * 7 + threadIdx.x) % count];
    if (held == 4 && value >= best[3]) continue;
    int place = held < 4 ? held++ : 3;
    for (; place > 0 && best[place - 1] > value; --place) best[place] = best[place - 1];
    best[place] = value;
  }
  for (int i = 0; i < 4; ++i) out[4 * threadIdx.x + i] = i < held ? best[i] : i;
}

int main() {
  int* out = zeros(256);
  smallest<<<1, 32>>>(out, counting(10), 10);
  smallest<<<1, 32>>>(out + 128, counting(2), 2);
  return verdict(out, 256, [](int i) { return i % 4; });
}
