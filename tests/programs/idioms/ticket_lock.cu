// Correct: a ticket lock of libcu++ atomics, with acquire and release in place of fences.
#include "instructions.cuh"

using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void count(int* next, int* serving, int* total) {
  if (lane_id() != 0) return;
  const int ticket = Counter(*next).fetch_add(1, cuda::memory_order_relaxed);
  while (Counter(*serving).load(cuda::memory_order_acquire) != ticket) __nanosleep(20);
  *total += 1;
  Counter(*serving).store(ticket + 1, cuda::memory_order_release);
}

int main() {
  int* total = zeros(1);
  count<<<4, 96>>>(zeros(1), zeros(1), total);
  return verdict(total, 1, [](int) { return 12; });
}
