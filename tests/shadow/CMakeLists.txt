tilefuzz_test(shadow SOURCES asm_line_test.cpp
  case_buffers_test.cpp
  describe_test.cpp
  hardware_tensor_map_test.cpp
  host_calls_test.cpp
  journal_test.cpp
  launch_limits_test.cpp
  object_table_test.cpp
  pieces_test.cpp
  suppression_test.cpp
  tensor_box_test.cpp
  tensor_map_encoding_test.cpp
  touches_test.cpp
  unread_launches_test.cpp)
# The tests of host stacks read their own line table.
target_compile_options(shadow_test PRIVATE -g1)
