// The command line: each command and flag, with its help.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>

#include "cli/commands.hpp"

namespace tilefuzz::cli {
namespace {

using Command = Status (*)(Session&);

// CLI11's own checks read "-1" as a huge unsigned number, and word their limits badly.
CLI::Validator at_least(double lowest) {
  const auto check = [lowest](const std::string& text) {
    const bool is_enough = std::strtod(text.c_str(), nullptr) >= lowest;
    return is_enough ? "" : fmt::format("{} is not a number of at least {}", text, lowest);
  };
  return {check, ""};
}

void add_repeated(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                  const std::string& value_name, const std::string& help) {
  command.add_option(name, values, help)->allow_extra_args(false)->type_name(value_name);
}

void add_device_flags(CLI::App& command, Options& options) {
  command.add_option("--device", options.device, "auto: the GPU if there is one, else the CPU")
      ->check(CLI::IsMember({"auto", "gpu", "cpu"}));
  command.add_option("--arch", options.arch, "default: the GPU's own, or sm_90a on the CPU");
}

void add_compiler_flags(CLI::App& command, Options& options) {
  build::UserFlags& flags = options.flags;
  add_repeated(command, "-D", flags.defines, "NAME[=VALUE]", "define a macro");
  add_repeated(command, "-I", flags.include_folders, "DIR", "search a folder for headers");
  add_repeated(command, "-L", flags.library_folders, "DIR", "search a folder for libraries");
  add_repeated(command, "-l", flags.libraries, "NAME", "link a library");
  command
      .add_option("--jobs", options.jobs, "compiles, and workers, at a time (default: all cores)")
      ->check(CLI::Range(1, 4096));
}

void add_report_flags(CLI::App& command, Options& options) {
  const auto add = [&](const char* name, std::filesystem::path& file, const char* format) {
    command.add_option(name, file, fmt::format("also write the report as {}", format))
        ->type_name("FILE");
  };
  add("--json", options.json, "JSON");
  add("--sarif", options.sarif, "SARIF, for code scanning");
  add("--junit", options.junit, "JUnit XML");
  add("--html", options.html, "one web page");
}

void add_out_flag(CLI::App& command, Options& options) {
  command
      .add_option("--out", options.out, "for crash files and the corpus (default: tilefuzz-out)")
      ->type_name("DIR");
}

// What every command that runs kernels takes.
void add_run_flags(CLI::App& command, Options& options) {
  add_device_flags(command, options);
  command.add_option("--build", options.build, "O3 (default), O0, G, clang-O3 or clang-O0");
  add_compiler_flags(command, options);
  add_out_flag(command, options);
  add_report_flags(command, options);
}

void add_case_flags(CLI::App& command, Options& options) {
  add_run_flags(command, options);
  command
      .add_option("--case-timeout", options.case_timeout_seconds,
                  "a harness that takes longer over one case has hung (default: 30)")
      ->type_name("SECONDS")
      ->check(at_least(0.1));
}

void add_corpus_flag(CLI::App& command, Options& options, const std::string& help) {
  command.add_option("--corpus", options.corpus, help)->type_name("DIR");
}

void add_search_flags(CLI::App& command, Options& options) {
  command.add_option("--seed", options.seed, "makes the run repeatable (default: random)")
      ->check(at_least(0));
  command.add_option("--runs", options.runs, "cases for each target and build")->check(at_least(1));
  command
      .add_option("--time", options.seconds,
                  "for all targets together, without compiling and shrinking (default: 60)")
      ->type_name("SECONDS")
      ->check(at_least(0.001));
  command
      .add_option("--points", options.points,
                  "combinations of compile-time values to build for each target (default: 64)")
      ->check(at_least(1));
  add_repeated(command, "--set", options.constraints, "AXIS=V1,V2|LO..HI", "narrow an axis");
  add_corpus_flag(command, options, "a project's corpus: replayed first, and added to");
}

void add_scope_flags(CLI::App& command, Options& options) {
  add_repeated(command, "--kernel", options.kernels, "GLOB", "check only these kernels");
  add_repeated(command, "--skip-kernel", options.skipped_kernels, "GLOB", "do not check these");
  add_repeated(command, "--checks", options.checks, "LIST",
               "report only these kinds of finding, or memory, bounds or alignment");
  command.get_option("--checks")->delimiter(',');
  command.add_option("--launches", options.launches, "check only the first N launches in scope")
      ->type_name("N")
      ->check(at_least(1));
  command.add_option("--suppressions", options.suppressions, "findings to leave out, with reasons")
      ->type_name("FILE");
}

void add_matrix_flags(CLI::App& command, Options& options) {
  const auto make_list = [&](const char* name, std::vector<std::string>& values, const char* help) {
    command.remove_option(command.get_option(name));
    add_repeated(command, name, values, "LIST", help);
    command.get_option(name)->delimiter(',');
  };
  make_list("--build", options.builds, "of O3, O0, G, clang-O3 and clang-O0");
  make_list("--arch", options.archs, "such as sm_75,sm_80,sm_86,sm_89,sm_90a");
  command.footer(
      "With neither --build nor --arch, it takes all of those. With one, the other is O3 or the "
      "default arch.");
}

void add_harness_flag(CLI::App& command, Options& options) {
  command.add_option("--harness", options.harness, "where the harness is, if it has moved")
      ->type_name("FILE");
}

void add_export_flags(CLI::App& command, Options& options) {
  command.add_option("file", options.operands, "a crash file or corpus entry")
      ->required()
      ->expected(1);
  command.add_option("-o,--out", options.program, "default: named after the crash file")
      ->type_name("FILE.cu|DIR");
  add_device_flags(command, options);
  command.add_option("--build", options.build, "default: the crash file's");
  add_compiler_flags(command, options);
  add_harness_flag(command, options);
}

void add_merge_flags(CLI::App& command, Options& options) {
  command
      .add_option("input", options.operands,
                  "a run's --out folder, a folder of those, or a JSON report")
      ->required();
  add_out_flag(command, options);
  add_corpus_flag(command, options, "a project's corpus, to add the passing cases to");
  add_report_flags(command, options);
}

void declare_commands(CLI::App& app, Options& options, Command& chosen) {
  const auto add = [&](const char* name, Command command, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  constexpr const char* kTargetHelp =
      "a bundled target, a harness file or FILE:TARGET (default: all bundled targets)";

  CLI::App& fuzzing = add("fuzz", fuzz, "Search a harness's configurations for faults");
  fuzzing.add_option("target", options.operands, kTargetHelp);
  add_case_flags(fuzzing, options);
  add_search_flags(fuzzing, options);
  fuzzing.add_option("--shard", options.shard, "run one of N parts (default: from a Slurm array)")
      ->type_name("I/N");
  fuzzing.add_flag("--build-only", options.builds_only, "fill the compile cache, and run nothing");

  CLI::App& replaying = add("replay", replay, "Run crash files or a corpus again");
  replaying.add_option("file", options.operands, "a crash file, or a folder of them")->required();
  add_case_flags(replaying, options);
  add_harness_flag(replaying, options);

  CLI::App& minimizing = add("minimize", minimize, "Shrink a crash file, and save it under --out");
  minimizing.add_option("file", options.operands, "a crash file")->required()->expected(1);
  add_case_flags(minimizing, options);
  add_harness_flag(minimizing, options);

  CLI::App& sweeping = add("sweep", sweep, "Run a target or a program across builds and archs");
  sweeping
      .add_option("subject", options.operands,
                  "a target, or FILE.cu; a program's arguments follow --")
      ->required()
      ->expected(1);
  add_case_flags(sweeping, options);
  add_matrix_flags(sweeping, options);
  add_search_flags(sweeping, options);
  sweeping.get_option("--points")->description("compile-time points of each target (default: all)");
  add_scope_flags(sweeping, options);

  add_export_flags(add("export", export_case, "Write a crash file's case as a plain CUDA program"),
                   options);
  add_merge_flags(add("merge", merge, "Join the corpora, findings and reports of shards"), options);

  CLI::App& running = add("run", run, "Sanitize a program: FILE.cu, or -- PROGRAM ARGS...");
  running.add_option("program", options.operands, "FILE.cu; its arguments follow --");
  add_run_flags(running, options);
  add_scope_flags(running, options);

  CLI::App& showing = add("show", show, "Print the report that a crash file holds");
  showing.add_option("file", options.operands, "a crash file, or a folder of them")->required();
  add_report_flags(showing, options);

  CLI::App& listing = add("list", list, "Show targets and their axes");
  listing.add_option("target", options.operands, kTargetHelp);
  listing.add_option("--arch", options.arch, "default: sm_90a");
  add_compiler_flags(listing, options);

  add("init", init, "Write a starter harness")
      .add_option("file", options.operands, "default: harness.cu")
      ->expected(0, 1);

  add_device_flags(add("doctor", doctor, "Prove that each device catches a planted fault"),
                   options);
}

Status report_error(std::string_view message) {
  fmt::print(stderr, "tilefuzz: {}\n", message);
  return Status::Error;
}

Status run_command_line(int argc, char** argv) {
  Options options;
  Command chosen = nullptr;
  CLI::App app("A sanitizer and fuzzer for CUDA kernels.", "tilefuzz");
  app.set_version_flag("--version", "tilefuzz " TILEFUZZ_VERSION);
  app.footer("Exit status: 0 clean, 1 errors found, 2 usage or tool error, 3 incomplete.");
  app.require_subcommand(0, 1);
  declare_commands(app, options, chosen);

  // A program's own arguments are kept from CLI11, which would read brackets and commas in them.
  int own_count = argc;
  if (argc > 1 && (std::string_view(argv[1]) == "run" || std::string_view(argv[1]) == "sweep")) {
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    own_count = static_cast<int>(dashes - argv);
    if (own_count < argc) options.after_dashes.assign(dashes + 1, argv + argc);
  }
  try {
    app.parse(own_count, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::Clean;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> command = app.get_subcommands();
    return report_error(fmt::format("{}; see tilefuzz {}--help", error.what(),
                                    command.empty() ? "" : command.front()->get_name() + ' '));
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return Status::Error;
  }

  // Never destroyed: that would wait for compiles that nobody needs any more.
  static auto* const session = new Session(std::move(options));
  const Status status = chosen(*session);
  session->console.check_printed();
  return status;
}

}  // namespace
}  // namespace tilefuzz::cli

int main(int argc, char** argv) {
  using tilefuzz::cli::Status;
  Status status = Status::Error;
  try {
    status = tilefuzz::cli::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tilefuzz: %s\n", error.what());
  }
  std::fflush(nullptr);
  std::_Exit(static_cast<int>(status));
}
