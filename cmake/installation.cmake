# The tree that src/build/installation.hpp describes: in the build folder, and for `cmake --install`.

function(tilefuzz_ship_folder folder destination)
  cmake_path(GET destination PARENT_PATH parent)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/${destination}" SYMBOLIC)
  install(DIRECTORY "${folder}/" DESTINATION "${destination}")
endfunction()

tilefuzz_ship_folder(include include)
tilefuzz_ship_folder(fuzz share/tilefuzz/fuzz)
tilefuzz_ship_folder(corpus share/tilefuzz/corpus)
tilefuzz_ship_folder(templates share/tilefuzz/templates)

# What a user needs, without the tests.
add_custom_target(product)

function(tilefuzz_ship_target target destination)
  add_dependencies(product ${target})
  # The CPU device's library is loaded both from its own folder and through links in cpu/.
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/..;$ORIGIN/../lib/tilefuzz"
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION "${destination}")
endfunction()

tilefuzz_ship_target(tilefuzz bin)
tilefuzz_ship_target(tilefuzz-worker lib/tilefuzz)
tilefuzz_ship_target(tilefuzz_cpu_device lib/tilefuzz)
tilefuzz_ship_target(tilefuzz_gpu_device lib/tilefuzz)
install(DIRECTORY "${TILEFUZZ_LIB_DIR}/cpu" DESTINATION lib/tilefuzz)

# Distributions have no archive of fmt, and each has another version of its shared library.
install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt LIBRARY DESTINATION lib/tilefuzz)
