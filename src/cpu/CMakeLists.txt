set(decoding_sources
  exec/block_order.cpp
  exec/instruction_decoder.cpp
  exec/kernel.cpp
  exec/loaded_module.cpp
  exec/operand_decoding.cpp
  exec/register_layout.cpp
  exec/routine_decoder.cpp
  exec/shared_layout.cpp
  exec/special_registers.cpp
  exec/symbols.cpp
  exec/traits.cpp)
set(running_sources
  exec/activation.cpp
  exec/block.cpp
  exec/deadlock.cpp
  exec/gather.cpp
  exec/global_memory.cpp
  exec/launch.cpp
  exec/limits.cpp
  exec/line_recorder.cpp
  exec/machine.cpp
  exec/marks.cpp
  exec/mbarrier.cpp
  exec/origins.cpp
  exec/rows.cpp
  exec/scheduler.cpp
  exec/stains.cpp
  exec/stall.cpp
  exec/tensor_map.cpp
  exec/warp.cpp
  exec/warp_state.cpp)
set(checking_sources
  check/access.cpp
  check/checkers.cpp
  check/coverage.cpp
  check/fault_log.cpp
  check/lane_judge.cpp
  check/place.cpp
  check/protocol/abandoned_waits.cpp
  check/protocol/counts.cpp
  check/protocol/divergence.cpp
  check/protocol/mbarriers.cpp
  check/protocol/misuse.cpp
  check/protocol/rejoin.cpp
  check/region.cpp
  check/span.cpp
  check/transfer.cpp
  check/underalignment.cpp)
set(race_sources
  check/race/cell_run.cpp
  check/race/contested.cpp
  check/race/cures.cpp
  check/race/fragments.cpp
  check/race/history.cpp
  check/race/ordering.cpp
  check/race/phase.cpp
  check/race/race_checker.cpp
  check/race/race_log.cpp
  check/race/racing_loads.cpp
  check/race/recorder.cpp
  check/race/residency.cpp
  check/race/spare_reads.cpp
  check/race/vector_clock.cpp
  check/race/viewpoint.cpp
  check/race/warp_clocks.cpp)
set(poison_sources
  check/poison/forks.cpp
  check/poison/memory_flow.cpp
  check/poison/outputs.cpp
  check/poison/poison_checker.cpp
  check/poison/probe.cpp
  check/poison/register_flow.cpp
  check/poison/sources.cpp)
set(system_sources
  ops/address.cpp
  ops/atomic.cpp
  ops/barrier.cpp
  ops/box_copy.cpp
  ops/builtin_calls.cpp
  ops/bulk_copy.cpp
  ops/call.cpp
  ops/control.cpp
  ops/fence.cpp
  ops/load_store.cpp
  ops/mbarrier.cpp
  ops/printf_format.cpp
  ops/reduction.cpp
  ops/stack.cpp
  ops/system_families.cpp
  ops/tensor_map_edit.cpp
  ops/thread_copy.cpp)

tilefuzz_library(cpu
  SOURCES ${decoding_sources} ${running_sources} ${checking_sources} ${race_sources}
    ${poison_sources} ${system_sources}
  LINKS tilefuzz::shadow)
# Rows are read as whatever type an instruction names, and each operation rounds by itself.
target_compile_options(tilefuzz_cpu PRIVATE
  -O3 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# At -O3, GCC 12 sees an overflow in fmt 9 that is not there.
target_compile_options(tilefuzz_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

# Most of these files are shorter than the headers they read, so each group is compiled as one.
set_target_properties(tilefuzz_cpu PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS decoding running checking race poison system)
  set_source_files_properties(${${group}_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()

include(ops/compute.cmake)
add_subdirectory(api)
