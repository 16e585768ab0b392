# The families that compute: arithmetic, conversions, warp collectives and matrix products.
target_sources(tilefuzz_cpu PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/approximate.cpp
  ${CMAKE_CURRENT_LIST_DIR}/bits.cpp
  ${CMAKE_CURRENT_LIST_DIR}/carry.cpp
  ${CMAKE_CURRENT_LIST_DIR}/collective.cpp
  ${CMAKE_CURRENT_LIST_DIR}/compare.cpp
  ${CMAKE_CURRENT_LIST_DIR}/compute_families.cpp
  ${CMAKE_CURRENT_LIST_DIR}/convert.cpp
  ${CMAKE_CURRENT_LIST_DIR}/convert_packed.cpp
  ${CMAKE_CURRENT_LIST_DIR}/float.cpp
  ${CMAKE_CURRENT_LIST_DIR}/float_formats.cpp
  ${CMAKE_CURRENT_LIST_DIR}/float_rules.cpp
  ${CMAKE_CURRENT_LIST_DIR}/form.cpp
  ${CMAKE_CURRENT_LIST_DIR}/half.cpp
  ${CMAKE_CURRENT_LIST_DIR}/integer.cpp
  ${CMAKE_CURRENT_LIST_DIR}/matrix_fragments.cpp
  ${CMAKE_CURRENT_LIST_DIR}/matrix_move.cpp
  ${CMAKE_CURRENT_LIST_DIR}/matrix_product.cpp
  ${CMAKE_CURRENT_LIST_DIR}/mma.cpp
  ${CMAKE_CURRENT_LIST_DIR}/move.cpp
  ${CMAKE_CURRENT_LIST_DIR}/video.cpp
  ${CMAKE_CURRENT_LIST_DIR}/wgmma.cpp
  ${CMAKE_CURRENT_LIST_DIR}/wmma.cpp)
