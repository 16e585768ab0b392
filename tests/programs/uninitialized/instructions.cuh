// What the programs of this folder share.
#pragma once

#include "../pipeline/instructions.cuh"

// An allocation whose first `written` elements hold 0, 1, 2 and so on. Nothing has written the rest.
inline int* partly_counting(int count, int written) {
  int* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(int)));
  if (written > 0) check(cudaMemcpy(values, counting(written), written * sizeof(int), cudaMemcpyDeviceToDevice));
  return values;
}
