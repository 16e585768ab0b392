add_subdirectory(instrument)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/inject/CMakeLists.txt")
  add_subdirectory(inject)
endif()
