// Correct: a look-back scan whose status and value share one volatile word, so that it needs no fence.
#include "instructions.cuh"

constexpr int kAggregate = 1 << 28;
constexpr int kPrefix = 2 << 28;

__global__ void scan(int* next_tile, volatile int* states, int* out) {
  const int tile = atomicAdd(next_tile, 1);
  states[tile] = kAggregate | tile;
  int before = 0;
  for (int other = tile - 1, state = 0; other >= 0 && state < kPrefix; --other) {
    while ((state = states[other]) == 0) {
    }
    before += state % kAggregate;
  }
  states[tile] = kPrefix | (before + tile);
  out[tile] = before;
}

int main() {
  int* out = zeros(50);
  scan<<<50, 1>>>(zeros(1), zeros(50), out);
  return verdict(out, 50, [](int i) { return i * (i - 1) / 2; });
}
