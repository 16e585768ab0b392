tilefuzz_library(cli
  SOURCES
    baseline.cpp campaign.cpp console.cpp device.cpp diagnosis.cpp doctor_command.cpp fuzz_command.cpp
    campaign_corpus.cpp campaign_findings.cpp constraint_checks.cpp fuzzing.cpp gpus.cpp
    harness_advice.cpp run_record.cpp schedule.cpp stream.cpp
    export_command.cpp exported_program.cpp replaying.cpp single_file.cpp
    merge_command.cpp merge_inputs.cpp merged_reports.cpp
    harness_file.cpp init_command.cpp list_command.cpp point_modules.cpp replay_command.cpp
    report_files.cpp
    run_command.cpp run_scope.cpp session.cpp show_command.cpp stored_files.cpp supervisor.cpp
    cross_check.cpp program_check.cpp sweep_command.cpp sweep_faults.cpp sweep_matrix.cpp
    sweep_modules.cpp sweep_program.cpp sweep_report.cpp sweep_targets.cpp uninstrumented.cpp
    known_gpu.cpp worker_process.cpp
    python_process.cpp
    cutlass_targets.cpp
  LINKS tilefuzz::report tilefuzz::build tilefuzz::harness Threads::Threads)

add_executable(tilefuzz main.cpp)
target_link_libraries(tilefuzz PRIVATE tilefuzz::cli CLI11::CLI11)
target_compile_definitions(tilefuzz PRIVATE TILEFUZZ_VERSION="${PROJECT_VERSION}")
# It only reads the command line, and CLI11 is slow to optimize.
target_compile_options(tilefuzz PRIVATE -O0)
