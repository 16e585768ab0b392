// Two targets that leak tensor memory when they allocate more than 32 columns.
#include <tilefuzz/tilefuzz.cuh>

__global__ void hold_columns(int columns) {
  __shared__ unsigned address;
  const unsigned slot = __cvta_generic_to_shared(&address);
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(slot),
               "r"(columns)
               : "memory");
  __syncthreads();
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(address));
}

TILEFUZZ_TARGET(frees_too_few)(tilefuzz::Case& c) {
  hold_columns<<<1, 32>>>(c.choice("columns", {32, 64}));
}

TILEFUZZ_TARGET(expects_that, TILEFUZZ_EXPECT("leak", "tensor"))(tilefuzz::Case& c) {
  hold_columns<<<1, 32>>>(c.choice("columns", {32, 64}));
}
