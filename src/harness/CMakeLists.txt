tilefuzz_library(harness
  SOURCES
    case_attempt.cpp case_buffer.cpp case_runner.cpp channel.cpp comparison.cpp contents.cpp
    layout.cpp module.cpp protocol.cpp status_page.cpp
  LINKS tilefuzz::search tilefuzz::shadow ${CMAKE_DL_LIBS})

add_executable(tilefuzz-worker worker.cpp worker_main.cpp)
target_link_libraries(tilefuzz-worker PRIVATE tilefuzz::harness tilefuzz::engine)
set_target_properties(tilefuzz-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${TILEFUZZ_LIB_DIR}")
