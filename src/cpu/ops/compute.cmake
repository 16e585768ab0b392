# The families that compute: arithmetic, conversions, warp collectives and matrix products.

# The files of a group are compiled as one.
function(add_compute_group group)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/" OUTPUT_VARIABLE sources)
  target_sources(tilefuzz_cpu PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

add_compute_group(integer bits.cpp carry.cpp compare.cpp integer.cpp move.cpp video.cpp)
add_compute_group(real approximate.cpp convert.cpp convert_packed.cpp float.cpp float_formats.cpp
  float_rules.cpp half.cpp)
add_compute_group(warp collective.cpp form.cpp matrix_fragments.cpp matrix_move.cpp
  matrix_product.cpp mma.cpp wgmma.cpp)
add_compute_group(other compute_families.cpp wmma.cpp)
