// From a failing case to a crash file and its report.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "cli/workers/supervisor.hpp"
#include "report/report.hpp"
#include "search/stored_case.hpp"

namespace tilefuzz::cli {

bool is_hang(Kind kind);
// Whether a race, an uninitialized read or a broken barrier may show as this kind on a GPU.
bool is_symptom(Kind kind);

// A case of the supervisor's target, as it would be stored in `folder`.
search::StoredCase stored_case_of(const Session& session, const Supervisor& supervisor,
                                  const std::filesystem::path& folder, search::Config config,
                                  std::uint32_t data_seed);

// The finding as it stands, with nothing shrunk.
search::Diagnosis diagnosis_of(const Supervisor& supervisor, const Finding& finding);

// A stranger's file may hold any flags, so only -D, -I, -L and -l are suggested.
std::vector<std::string> replay_arguments_for(const std::vector<std::string>& flags,
                                              const std::filesystem::path& file);

report::Entry entry_of(const search::StoredCase& crash, const std::filesystem::path& file);

// Saves the crash file under --out at once, in case this process does not live to shrink it. A
// file that is already there stays. Returns its path.
std::filesystem::path save_unshrunk(Session& session, const Supervisor& supervisor,
                                    const search::Outcome& failing, const std::string& identity,
                                    std::uint32_t data_seed);

struct Diagnosed {
  report::Entry entry;
  bool recurred = false;          // the case failed the same way when it was run again
  bool is_smallest_case = false;  // every axis has its simplest value
};

// Shrinks and explains the finding with this identity, and saves its crash file under --out.
Diagnosed diagnose(Session& session, Supervisor& supervisor, search::Outcome failing,
                   const std::string& identity, std::uint32_t data_seed);

}  // namespace tilefuzz::cli
