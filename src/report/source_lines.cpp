#include "report/source_lines.hpp"

#include <filesystem>
#include <fstream>

namespace tilefuzz::report {
namespace {

constexpr std::size_t kMaxQuotedBytes = 200;

std::string source_line(const Frame& frame) {
  std::error_code error;
  if (frame.line <= 0 || !std::filesystem::is_regular_file(frame.file, error)) return {};
  std::ifstream file(frame.file);
  std::string line;
  for (int number = 0; number < frame.line; ++number) {
    if (!std::getline(file, line)) return {};
  }
  line.erase(0, line.find_first_not_of(" \t"));
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line.size() > kMaxQuotedBytes ? line.substr(0, kMaxQuotedBytes) + "..." : line;
}

}  // namespace

std::vector<std::string> source_lines_of(const std::vector<Frame>& stack) {
  std::vector<std::string> lines;
  lines.reserve(stack.size());
  for (const Frame& frame : stack) lines.push_back(source_line(frame));
  return lines;
}

}  // namespace tilefuzz::report
