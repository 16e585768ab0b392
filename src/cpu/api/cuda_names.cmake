# Writes three lists, from the toolkit's own functions and from what CUDA 13 changed:
#   cuda_names.def     every function of libcudart and libcuda, sorted
#   cuda_variants.def  the entry points that lead to a function of another name (variants.cpp)
#   cuda12_names.def   those whose name means something else in CUDA 12

# Each has a NAME_in_cuda12, in runtime/cuda12.cpp.
set(revised_in_13
  cudaGetDeviceProperties cudaGetDriverEntryPoint cudaGraphAddDependencies cudaGraphAddNode
  cudaGraphGetEdges cudaGraphNodeGetDependencies cudaGraphNodeGetDependentNodes
  cudaGraphRemoveDependencies cudaLaunchKernel cudaMemcpyBatchAsync cudaPointerGetAttributes
  cudaRuntimeGetVersion cudaStreamGetCaptureInfo cudaStreamUpdateCaptureDependencies)
# CUDA 13 has the same function without the ending.
set(renamed_in_13
  cudaEventElapsedTime_v2 cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2
  cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2
  cudaMemAdvise_v2 cudaMemPrefetchAsync_v2 cudaSignalExternalSemaphoresAsync_v2
  cudaStreamGetCaptureInfo_v3 cudaStreamUpdateCaptureDependencies_v2
  cudaWaitExternalSemaphoresAsync_v2)
set(dropped_in_13
  cudaGetDeviceProperties_v2 cudaLaunchCooperativeKernelMultiDevice cudaMemPrefetchAsync_v2_ptsz
  cudaSetDoubleForDevice cudaSetDoubleForHost cudaSignalExternalSemaphoresAsync_v2_ptsz
  cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2_ptsz cudaStreamGetCaptureInfo_v3_ptsz
  cudaStreamUpdateCaptureDependencies_v2_ptsz cudaThreadExit cudaThreadGetCacheConfig
  cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit cudaThreadSynchronize
  cudaWaitExternalSemaphoresAsync_v2_ptsz)

execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${CUDA_cudart_LIBRARY}"
  OUTPUT_VARIABLE runtime_symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" runtime_names "${runtime_symbols}")
list(TRANSFORM runtime_names REPLACE " T " "")
list(APPEND runtime_names ${renamed_in_13} ${dropped_in_13})
list(REMOVE_DUPLICATES runtime_names)

# A toolkit need not hold any libcuda, so the driver's names come from its header.
find_file(TILEFUZZ_CUDA_HEADER cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS "${TILEFUZZ_CUDA_HEADER}" lines REGEX "^[^*]*CUDAAPI +cu|#define +cu[A-Z]")
string(REGEX MATCHALL "[ (]cu[A-Z][A-Za-z0-9_]+" driver_names "${lines}")
string(REGEX MATCHALL "_PTDS\\(cu[A-Za-z0-9_]+" ptds_names "${lines}")
string(REGEX MATCHALL "_PTSZ\\(cu[A-Za-z0-9_]+" ptsz_names "${lines}")
list(TRANSFORM driver_names REPLACE "[ (]" "")
list(TRANSFORM ptds_names REPLACE "_PTDS\\((.+)" "\\1_ptds")
list(TRANSFORM ptsz_names REPLACE "_PTSZ\\((.+)" "\\1_ptsz")
set(names ${runtime_names} ${driver_names} ${ptds_names} ${ptsz_names} cuProfilerStart cuProfilerStop)

set(variants "")
set(cuda12_names "")
foreach(name IN LISTS runtime_names)
  string(REGEX REPLACE "_pt(ds|sz)$" "" plain ${name})
  set(function ${name})
  if(plain IN_LIST revised_in_13)
    set(function ${name}_in_cuda12)
    list(APPEND names ${function})
    string(APPEND cuda12_names "TILEFUZZ_CUDA12_NAME(${name})\n")
  endif()
  string(APPEND variants "TILEFUZZ_IN_CUDA12(${name}, ${function})\n")
endforeach()

list(REMOVE_DUPLICATES names)
list(SORT names)
set(definitions "")
foreach(name IN LISTS names)
  string(APPEND definitions "TILEFUZZ_CUDA_NAME(${name})\n")
  if(name MATCHES "^(.+)_pt(ds|sz)(_in_cuda12)?$")
    string(APPEND variants "TILEFUZZ_PER_THREAD(${name}, ${CMAKE_MATCH_1}${CMAKE_MATCH_3})\n")
  elseif(name IN_LIST renamed_in_13)
    string(REGEX REPLACE "_v.$" "" function ${name})
    string(APPEND variants "TILEFUZZ_SAME_AS(${name}, ${function})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT cuda_names.def CONTENT "${definitions}")
file(CONFIGURE OUTPUT cuda_variants.def CONTENT "${variants}")
file(CONFIGURE OUTPUT cuda12_names.def CONTENT "${cuda12_names}")
