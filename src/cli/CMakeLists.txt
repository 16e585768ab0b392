tilefuzz_library(cli
  SOURCES
    campaign.cpp console.cpp device.cpp diagnosis.cpp doctor_command.cpp fuzz_command.cpp
    harness_file.cpp init_command.cpp list_command.cpp point_modules.cpp replay_command.cpp
    run_command.cpp run_scope.cpp session.cpp show_command.cpp stored_files.cpp supervisor.cpp
    worker_process.cpp
  LINKS tilefuzz::report tilefuzz::build tilefuzz::harness Threads::Threads)

add_executable(tilefuzz main.cpp)
target_link_libraries(tilefuzz PRIVATE tilefuzz::cli CLI11::CLI11)
target_compile_definitions(tilefuzz PRIVATE TILEFUZZ_VERSION="${PROJECT_VERSION}")
set_target_properties(tilefuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${TILEFUZZ_BIN_DIR}")
# It only reads the command line, and CLI11 is slow to optimize.
target_compile_options(tilefuzz PRIVATE -O0)
