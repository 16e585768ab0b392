#include "report/exploration.hpp"

#include <algorithm>

namespace tilefuzz::report {

void merge_into(std::vector<TargetSample>& samples, const TargetSample& sample) {
  if (sample.cases.empty()) return;
  const auto known = std::ranges::find_if(samples, [&](const TargetSample& other) {
    return other.target == sample.target && other.build == sample.build &&
           other.arch == sample.arch;
  });
  if (known == samples.end()) {
    samples.push_back(sample);
    return;
  }
  known->cases.add(sample.cases);
}

void merge_into(std::vector<FileLines>& files, const FileLines& lines) {
  const auto known = std::ranges::find_if(files, [&](const FileLines& other) {
    return other.file == lines.file && other.digest == lines.digest;
  });
  if (known == files.end()) {
    files.push_back(lines);
    return;
  }
  for (const auto& [line, has_run] : lines.has_run) known->has_run[line] |= has_run;
}

}  // namespace tilefuzz::report
