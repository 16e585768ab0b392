// Quotes the source that a finding points at, so that a stored report needs no checkout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "finding/finding.hpp"

namespace tilefuzz::report {

// A source file as it is now. One that cannot be read has no lines.
class SourceText {
 public:
  explicit SourceText(const std::filesystem::path& file);

  std::int64_t line_count() const { return std::ssize(lines_); }
  // Lines count from 1. Both cut a long one short, and give nothing for one that is not there.
  std::string line(std::int64_t number) const;
  std::string line_without_indent(std::int64_t number) const;
  // Tells whether the file has changed. Empty if it has no lines.
  std::string digest() const;

 private:
  std::vector<std::string> lines_;
};

// One line for each frame, without its indentation; empty where the file cannot be read.
std::vector<std::string> source_lines_of(const std::vector<Frame>& stack);

// The finding, with the source lines of its related places filled in.
Finding with_related_source(Finding finding);

}  // namespace tilefuzz::report
