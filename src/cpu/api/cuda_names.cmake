# Writes four lists, from the toolkit's own functions and from what CUDA 13 changed:
#   cuda_names.def     every function of libcudart and libcuda, sorted
#   cuda_variants.def  the entry points that lead to a function of another name (variants.cpp)
#   cuda12_names.def   those whose name means something else in CUDA 12
#   driver_revisions.def  each revision of a driver function, with the version that brought it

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

# What CUDA 13.1 to 13.5 added, so that programs built with them start under an older toolkit's
# build of tilefuzz.
set(newer_runtime_names
  cudaDevResourceGenerateDesc cudaDevSmResourceSplit cudaDevSmResourceSplitByCount
  cudaDeviceGetDevResource cudaDeviceGetExecutionCtx cudaExecutionCtxDestroy
  cudaExecutionCtxGetDevResource cudaExecutionCtxGetDevice cudaExecutionCtxGetId
  cudaExecutionCtxRecordEvent cudaExecutionCtxStreamCreate cudaExecutionCtxSynchronize
  cudaExecutionCtxWaitEvent cudaFuncGetParamCount cudaGraphConditionalHandleCreate_v2
  cudaGraphExecGetId cudaGraphGetId cudaGraphNodeGetContainingGraph cudaGraphNodeGetLocalId
  cudaGraphNodeGetParams cudaGraphNodeGetToolsId cudaGreenCtxCreate cudaLaunchHostFunc_v2
  cudaLaunchHostFunc_v2_ptsz cudaMemGetLocationInfo cudaMemcpy3DWithAttributesAsync
  cudaMemcpy3DWithAttributesAsync_ptsz cudaMemcpyWithAttributesAsync
  cudaMemcpyWithAttributesAsync_ptsz cudaStreamBeginRecaptureToGraph
  cudaStreamBeginRecaptureToGraph_ptsz cudaStreamGetDevResource cudaStreamGetDevResource_ptsz
  cudaSubgridCreate cudaSubgridWorkerGridCreate cudaSubgridWorksetCreate)
set(newer_driver_revisions
  cuCheckpointOperationComplete_v13040 cuCoredumpDeregisterCompleteCallback_v13020
  cuCoredumpDeregisterStartCallback_v13020 cuCoredumpRegisterCompleteCallback_v13020
  cuCoredumpRegisterStartCallback_v13020 cuDevSmResourceSplit_v13010 cuDeviceGetCliqueCount_v13040
  cuDeviceGetCliqueInfo_v13040 cuDeviceGetFabricClusterUuid_v13040 cuFabricCpyBatchAsync_v13050
  cuFuncGetParamCount_v13020 cuGraphAddNode_v13040 cuGraphExecGetId_v13010 cuGraphGetId_v13010
  cuGraphNodeGetContainingGraph_v13010 cuGraphNodeGetLocalId_v13010 cuGraphNodeGetParams_v13020
  cuGraphNodeGetToolsId_v13010 cuGraphNodeSetParams_v13040 cuKernelGetParamCount_v13020
  cuLaunchHostFunc_v13010 cuLogicalEndpointAddDevice_v13030 cuLogicalEndpointBindAddr_v13030
  cuLogicalEndpointBindMem_v13030 cuLogicalEndpointCreate_v13030 cuLogicalEndpointDestroy_v13030
  cuLogicalEndpointExport_v13030 cuLogicalEndpointGetLimits_v13030 cuLogicalEndpointIdRelease_v13030
  cuLogicalEndpointIdReserve_v13030 cuLogicalEndpointImport_v13030 cuLogicalEndpointQuery_v13030
  cuLogicalEndpointUnbind_v13030 cuMemGetLocationInfo_v13040 cuMemcpy3DWithAttributesAsync_v13020
  cuMemcpyWithAttributesAsync_v13020 cuMulticastBindAddr_v13010 cuMulticastBindMem_v13010
  cuStreamBeginCaptureToCig_v13010 cuStreamBeginRecaptureToGraph_v13030
  cuStreamEndCaptureToCig_v13010 cuStreamGetDevResource_v13010 cuTensorMapSetAllocationClass_v13050)
set(newer_per_thread_driver_names
  cuFabricCpyBatchAsync_ptsz cuLaunchHostFunc_v2_ptsz cuMemcpy3DWithAttributesAsync_ptsz
  cuMemcpyWithAttributesAsync_ptsz cuStreamBeginCaptureToCig_ptsz cuStreamBeginRecaptureToGraph_ptsz
  cuStreamEndCaptureToCig_ptsz cuStreamGetDevResource_ptsz)

execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${CUDA_cudart_LIBRARY}"
  OUTPUT_VARIABLE runtime_symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" runtime_names "${runtime_symbols}")
list(TRANSFORM runtime_names REPLACE " T " "")
list(APPEND runtime_names ${renamed_in_13} ${dropped_in_13} ${newer_runtime_names})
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
set(names ${runtime_names} ${driver_names} ${ptds_names} ${ptsz_names}
  ${newer_per_thread_driver_names})

# The typedefs give the version of each revision, and its symbol counts them: NAME, NAME_v2.
cmake_path(GET TILEFUZZ_CUDA_HEADER PARENT_PATH header_folder)
file(GLOB typedef_headers "${header_folder}/cuda*Typedefs.h")
set(revisions ${newer_driver_revisions})
foreach(header IN LISTS typedef_headers)
  file(STRINGS "${header}" lines REGEX "\\*PFN_cu[A-Za-z0-9_]+_v[0-9]+\\)")
  string(REGEX MATCHALL "PFN_cu[A-Za-z0-9_]+" typedefs "${lines}")
  list(TRANSFORM typedefs REPLACE "^PFN_" "")
  list(APPEND revisions ${typedefs})
endforeach()
list(REMOVE_DUPLICATES revisions)
list(SORT revisions COMPARE NATURAL)
set(driver_revisions "")
foreach(revision IN LISTS revisions)
  string(REGEX MATCH "^(.+)_v([0-9]+)$" revision ${revision})
  set(symbol ${CMAKE_MATCH_1})
  math(EXPR count_of_${symbol} "${count_of_${symbol}} + 1")
  if(count_of_${symbol} GREATER 1)
    string(APPEND symbol "_v${count_of_${symbol}}")
  endif()
  list(APPEND names ${symbol})
  string(APPEND driver_revisions "{\"${CMAKE_MATCH_1}\", ${CMAKE_MATCH_2}, \"${symbol}\"},\n")
endforeach()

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
file(CONFIGURE OUTPUT driver_revisions.def CONTENT "${driver_revisions}")
