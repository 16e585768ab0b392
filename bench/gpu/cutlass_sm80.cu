// CUTLASS's multistage GEMM for sm_80, in its default configuration for half precision.
#include <cutlass/gemm/device/gemm.h>

#include "timing.cuh"

using cutlass::half_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
using Gemm =
    cutlass::gemm::device::Gemm<half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float,
                                cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;

int main() {
  constexpr int kSide = 4096 / kShrink;
  constexpr int kCount = kSide * kSide;
  half_t* a = random_values<half_t>(kCount);
  half_t* b = random_values<half_t>(kCount);
  half_t* d = allocate<half_t>(kCount);
  const Gemm::Arguments product({kSide, kSide, kSide}, {a, kSide}, {b, kSide}, {d, kSide},
                                {d, kSide}, {1.0F, 0.0F});
  Gemm gemm;
  check(static_cast<int>(gemm.initialize(product)));
  measure("CUTLASS sm_80 GEMM", d + kCount, [&] { check(static_cast<int>(gemm.run())); });
}
