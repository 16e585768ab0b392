tilefuzz_add_harness(whole_blocks fill.cu LINK_LIBRARIES sample::fill
  ARCH sm_80 RUNS 50 CORPUS corpus ARGS --set extra=0 --json whole_blocks.json)
tilefuzz_add_harness(static_library fill.cu LINK_LIBRARIES sample::fill
  RUNS 50 ARGS --json static_library.json)
tilefuzz_add_harness(relocatable_library fill.cu LINK_LIBRARIES fill_relocatable
  RUNS 50 ARGS --json relocatable_library.json)

tilefuzz_add_harness(shared_library fill.cu RUNS 50 ARGS --json shared_library.json)
target_link_libraries(shared_library PRIVATE fill_shared)
