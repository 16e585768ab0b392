# Writes two files from the toolkit's own lists of functions:
#   cuda_names.def    every function of libcudart and libcuda, sorted
#   cuda_variants.ld  makes each per-thread-stream variant another name of its plain function

execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${CUDA_cudart_LIBRARY}"
  OUTPUT_VARIABLE runtime_symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" names "${runtime_symbols}")
list(TRANSFORM names REPLACE " T " "")

# A toolkit need not hold any libcuda, so the driver's names come from its header.
find_file(TILEFUZZ_CUDA_HEADER cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS "${TILEFUZZ_CUDA_HEADER}" lines REGEX "^[^*]*CUDAAPI +cu|#define +cu[A-Z]")
string(REGEX MATCHALL "[ (]cu[A-Z][A-Za-z0-9_]+" driver_names "${lines}")
string(REGEX MATCHALL "_PTDS\\(cu[A-Za-z0-9_]+" ptds_names "${lines}")
string(REGEX MATCHALL "_PTSZ\\(cu[A-Za-z0-9_]+" ptsz_names "${lines}")
list(TRANSFORM driver_names REPLACE "[ (]" "")
list(TRANSFORM ptds_names REPLACE "_PTDS\\((.+)" "\\1_ptds")
list(TRANSFORM ptsz_names REPLACE "_PTSZ\\((.+)" "\\1_ptsz")
list(APPEND names ${driver_names} ${ptds_names} ${ptsz_names} cuProfilerStart cuProfilerStop)
list(REMOVE_DUPLICATES names)
list(SORT names)

set(definitions "")
set(variants "")
foreach(name IN LISTS names)
  string(APPEND definitions "TILEFUZZ_CUDA_NAME(${name})\n")
  if(name MATCHES "^(.+)_pt(ds|sz)$")
    string(APPEND variants "${name} = ${CMAKE_MATCH_1};\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT cuda_names.def CONTENT "${definitions}")
file(CONFIGURE OUTPUT cuda_variants.ld CONTENT "${variants}")
