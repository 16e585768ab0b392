tilefuzz_test(gpu_inject
  SOURCES allocator_test.cpp copy_batch_test.cpp encoded_maps_test.cpp guarded_image_test.cpp
          mappings_test.cpp progress_test.cpp texture_memory_test.cpp vendor_code_test.cpp)
