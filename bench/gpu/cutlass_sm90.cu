// CUTLASS's warp-specialized GEMM for sm_90a, with the schedule and stages that its builders pick.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "timing.cuh"

namespace epilogue = cutlass::epilogue::collective;
namespace mainloop = cutlass::gemm::collective;
using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

constexpr int kAlignment = 8;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;
using Store =
    epilogue::CollectiveBuilder<Sm90, OpClassTensorOp, Tile, Cluster, epilogue::EpilogueTileAuto,
                                float, float, void, RowMajor, kAlignment, half_t, RowMajor,
                                kAlignment,
                                cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Stages = mainloop::StageCountAutoCarveout<sizeof(Store::SharedStorage)>;
using Multiply = mainloop::CollectiveBuilder<Sm90, OpClassTensorOp, half_t, RowMajor, kAlignment,
                                             half_t, ColumnMajor, kAlignment, float, Tile, Cluster,
                                             Stages, mainloop::KernelScheduleAuto>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Multiply, Store>>;

int main() {
  constexpr int kSide = 4096 / kShrink;
  constexpr int kCount = kSide * kSide;
  half_t* a = random_values<half_t>(kCount);
  half_t* b = random_values<half_t>(kCount);
  half_t* d = allocate<half_t>(kCount);
  const Gemm::GemmKernel::StrideA rows{kSide, {}, 0};
  const Gemm::Arguments product{cutlass::gemm::GemmUniversalMode::kGemm,
                                {kSide, kSide, kSide},
                                {a, rows, b, rows},
                                {{1.0F, 0.0F}, nullptr, rows, d, rows}};
  Gemm gemm;
  check(static_cast<int>(gemm.initialize(product)));
  measure("CUTLASS sm_90 GEMM", d + kCount, [&] { check(static_cast<int>(gemm.run())); });
}
