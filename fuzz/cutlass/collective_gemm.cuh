// The GEMMs that CUTLASS 3's CollectiveBuilder makes, for any architecture.
#pragma once

#include <cutlass/cutlass.h>

#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <tilefuzz/tilefuzz.cuh>

#include "gemm_problem.cuh"

template <class MainloopSchedule, class EpilogueSchedule, class TileScheduler = void>
struct Schedules {
  using Mainloop = MainloopSchedule;
  using Epilogue = EpilogueSchedule;
  using Tiles = TileScheduler;
};

// 128 bytes of K in each stage, and halves out.
template <class Arch, class T, class LayoutA, class LayoutB, class LayoutD, class Schedule, int BM,
          int BN, int CM, int CN, int STAGES>
struct CollectiveGemm {
  static constexpr int kTileK = 128 / sizeof(T);
  static constexpr bool kIsStreamK =
      std::is_same_v<typename Schedule::Tiles, cutlass::gemm::StreamKScheduler>;
  using Tile = cute::Shape<cute::Int<BM>, cute::Int<BN>, cute::Int<kTileK>>;
  using Cluster = cute::Shape<cute::Int<CM>, cute::Int<CN>, cute::_1>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      Arch, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, half_t, LayoutD,
      kFullVector<half_t>, half_t, LayoutD, kFullVector<half_t>,
      typename Schedule::Epilogue>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      Arch, cutlass::arch::OpClassTensorOp, T, LayoutA, kFullVector<T>, T, LayoutB, kFullVector<T>,
      float, Tile, Cluster, cutlass::gemm::collective::StageCount<STAGES>,
      typename Schedule::Mainloop>::CollectiveOp;
  using Device = cutlass::gemm::device::GemmUniversalAdapter<cutlass::gemm::kernel::GemmUniversal<
      cute::Shape<int, int, int, int>, Mainloop, Epilogue, typename Schedule::Tiles>>;

  // Few SMs make a persistent kernel wrap at small sizes.
  static void draw_schedule(tilefuzz::Case& c, typename Device::Arguments& arguments) {
    using Order = decltype(arguments.scheduler.raster_order);
    arguments.hw_info.sm_count = CM * CN * c.size("clusters", 1, 6);
    arguments.scheduler.max_swizzle_size = c.choice("swizzle", {1, 2, 4});
    arguments.scheduler.raster_order = c.flag("along_n") ? Order::AlongN : Order::AlongM;
    if constexpr (kIsStreamK) {
      using Mode = decltype(arguments.scheduler.decomposition_mode);
      arguments.scheduler.splits = c.size("splits", 1, 4);
      if (c.flag("force_stream_k")) arguments.scheduler.decomposition_mode = Mode::StreamK;
    }
  }

  // Draws a problem of up to `most_rows`, runs it, and compares the result.
  static void run_case(tilefuzz::Case& c, int most_rows) {
    // Stream-K shares out a tile only if each block gets eight steps or more.
    constexpr int kSteps = kIsStreamK ? 18 : STAGES + 2;
    const int batch = c.size("batch", 1, 2);
    const int m = draw_extent(c, "m", kFullVector<half_t>, BM, most_rows);
    const int n = draw_extent(c, "n", kFullVector<half_t>, BN, 2 * CN * BN + 16);
    const int k = draw_extent(c, "k", kFullVector<T>, kTileK, kSteps * kTileK);
    const GemmProblem<T, half_t, LayoutA, LayoutB, LayoutD> problem(
        c, batch, m, n, k, kFullVector<T>, kFullVector<half_t>);
    // CUTLASS 3 indexes B by (n, k).
    using LayoutOfTransposedB = typename cutlass::layout::LayoutTranspose<LayoutB>::type;
    typename Device::Arguments arguments{
        cutlass::gemm::GemmUniversalMode::kGemm,
        {m, n, k, batch},
        {problem.a.data(), strides_of<LayoutA>(problem.a), problem.b.data(),
         strides_of<LayoutOfTransposedB>(problem.b)},
        {{problem.kAlpha, problem.beta},
         problem.c.data(),
         strides_of<LayoutD>(problem.c),
         problem.d.data(),
         strides_of<LayoutD>(problem.d)}};
    draw_schedule(c, arguments);
    run_gemm<Device>(c, arguments);
    c.expect_close(problem.d, problem.expected());
  }
};
