find_package(GTest REQUIRED)
include(GoogleTest)

foreach(folder IN LISTS TILEFUZZ_FOLDERS)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
