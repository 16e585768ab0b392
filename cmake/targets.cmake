# How each folder declares its library and its tests.

# The build tree has the layout of an installed one, so the program finds its parts the same way.
set(TILEFUZZ_LIB_DIR "${PROJECT_BINARY_DIR}/lib/tilefuzz")

add_library(tilefuzz_options INTERFACE)
target_include_directories(tilefuzz_options INTERFACE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_options(tilefuzz_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
  # In a unity build, GCC takes each source for a header.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_link_options(tilefuzz_options INTERFACE LINKER:--no-undefined)
# A device library must not offer these archives' symbols to the process that loads it. Keeping them
# local is also what lets Debian's archives, which are built without -fPIC, into a shared library.
target_link_options(tilefuzz_options INTERFACE
  LINKER:--exclude-libs,libzstd.a:liblz4.a:libxxhash.a:libbacktrace.a:libiberty.a:libblis.a)
target_link_libraries(tilefuzz_options INTERFACE fmt::fmt)

# tilefuzz_library(NAME SOURCES ... [LINKS ...]) makes the static library tilefuzz::NAME.
function(tilefuzz_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_library(tilefuzz_${name} STATIC ${ARG_SOURCES})
  add_library(tilefuzz::${name} ALIAS tilefuzz_${name})
  target_link_libraries(tilefuzz_${name} PUBLIC tilefuzz_options ${ARG_LINKS})
  # Most sources are far shorter than the headers they read, so a library is one translation unit.
  set_target_properties(tilefuzz_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# tilefuzz_embed(OUTPUT INPUT...) writes the bytes of the inputs as a C++ list, for an #include.
function(tilefuzz_embed output)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  add_custom_command(OUTPUT ${output}
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${ARGN}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/${output}"
            -P "${script}"
    DEPENDS ${ARGN} "${script}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
endfunction()

# tilefuzz_test(NAME SOURCES ... [LINKS ...]) tests tilefuzz::NAME. It links that library whole, so
# a call to a higher folder fails to link.
function(tilefuzz_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,tilefuzz_${name}>" ${ARG_LINKS} GTest::gmock_main)
  set_target_properties(${name}_test PROPERTIES
    LINK_LIBRARY_OVERRIDE_tilefuzz_${name} WHOLE_ARCHIVE
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin"
    # One translation unit reads GoogleTest's headers once, which halves a cold build.
    UNITY_BUILD ON)
  target_compile_options(${name}_test PRIVATE -O0)
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(${name}_test PRIVATE TILEFUZZ_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  gtest_discover_tests(${name}_test TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST)
endfunction()
