// The builds and archs that a source can be compiled in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilefuzz::build {

struct Variant {
  std::string build = "O3";  // O3, O0, G, clang-O3 or clang-O0
  std::string arch = "sm_90a";
};

struct BuildTraits {
  std::string_view name;
  bool uses_clang;
  bool is_optimized;
};
std::vector<BuildTraits> known_builds();

// Each throws std::runtime_error that lists the valid names.
BuildTraits traits_of(std::string_view build);
std::vector<std::string> device_flags(std::string_view build);
void check_build_name(std::string_view build);
void check_arch_name(std::string_view arch);

}  // namespace tilefuzz::build
