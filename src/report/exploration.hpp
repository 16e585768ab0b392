// How much a command explored: the cases that ran, and the lines that they reached.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "search/case_sample.hpp"

namespace tilefuzz::report {

struct TargetSample {
  std::string target;
  std::string build;
  std::string arch;
  search::CaseSample cases;
};

// The lines of one source file that have code in some kernel.
struct FileLines {
  std::string file;
  std::string digest;                     // of its text when it ran; empty if it could not be read
  std::map<std::uint32_t, bool> has_run;  // by line
};

// Add an item to a list, or join it with the one for the same target build, or the same file.
void merge_into(std::vector<TargetSample>& samples, const TargetSample& sample);
void merge_into(std::vector<FileLines>& files, const FileLines& lines);

}  // namespace tilefuzz::report
