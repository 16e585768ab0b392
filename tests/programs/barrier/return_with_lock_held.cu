// One path leaves the kernel without opening the lock.
#include "instructions.cuh"

__global__ void count(int* mutex, int* total, int limit) {
  lock(mutex);  // expect here: deadlock
  if (*total < limit) {
    *total += 1;
  } else if (!kFixed) {
    return;
  }
  unlock(mutex);
}

int main() {
  int* total = zeros(1);
  count<<<4, 1>>>(zeros(1), total, 2);
  return verdict(total, 1, [](int) { return 2; });
}
