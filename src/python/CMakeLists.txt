# The worker as a library with a C interface, so that it serves every version of Python.
add_library(tilefuzz_python SHARED case_calls.cpp declarations.cpp element_types.cpp python_loader.cpp)
target_link_libraries(tilefuzz_python PRIVATE tilefuzz::worker nlohmann_json::nlohmann_json)
target_include_directories(tilefuzz_python SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# libFuzzer defines sanitizer hooks, which the interpreter's other libraries must not find.
target_link_options(tilefuzz_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_options(tilefuzz_python PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(tilefuzz_python PROPERTIES
  UNITY_BUILD ON)
