#include "build/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace tilefuzz::build {
namespace {

struct BuildFlags {
  BuildTraits traits;
  std::array<std::string_view, 3> device_flags;
};

// nvcc's own -O0 is for host code, and leaves the PTX optimized. So does clang's "noopt" flag,
// without which it names no inlined frames.
// Each row: the name, whether it is clang's, whether it is optimized, and the flags.
constexpr std::array<BuildFlags, 5> kBuilds = {{
    {{"O3", false, true}, {"-lineinfo"}},
    {{"O0", false, false}, {"-lineinfo", "-Xcicc=-O0"}},
    {{"G", false, false}, {"-G"}},
    {{"clang-O3", true, true}, {"-O3", "-gline-tables-only", "--cuda-noopt-device-debug"}},
    {{"clang-O0", true, false}, {"-O0", "-gline-tables-only"}},
}};

constexpr auto kArchs = std::to_array<std::string_view>(
    {"sm_75",   "sm_80",   "sm_86",   "sm_87",   "sm_88",   "sm_89",   "sm_90",  "sm_90a",
     "sm_100",  "sm_100a", "sm_100f", "sm_103",  "sm_103a", "sm_103f", "sm_110", "sm_110a",
     "sm_110f", "sm_120",  "sm_120a", "sm_120f", "sm_121",  "sm_121a", "sm_121f"});

const BuildFlags& build_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const BuildFlags& build : kBuilds) {
    if (build.traits.name == name) return build;
    names.push_back(build.traits.name);
  }
  throw std::runtime_error(
      fmt::format("unknown build '{}'; the builds are {}", name, fmt::join(names, ", ")));
}

}  // namespace

std::vector<BuildTraits> known_builds() {
  std::vector<BuildTraits> builds;
  builds.reserve(kBuilds.size());
  for (const BuildFlags& build : kBuilds) builds.push_back(build.traits);
  return builds;
}

BuildTraits traits_of(std::string_view build) { return build_named(build).traits; }

std::vector<std::string> device_flags(std::string_view build) {
  std::vector<std::string> flags;
  for (const std::string_view flag : build_named(build).device_flags) {
    if (!flag.empty()) flags.emplace_back(flag);
  }
  return flags;
}

void check_build_name(std::string_view build) { build_named(build); }

void check_arch_name(std::string_view arch) {
  if (std::ranges::count(kArchs, arch) == 0) {
    throw std::runtime_error(
        fmt::format("unknown arch '{}'; the archs are {}", arch, fmt::join(kArchs, ", ")));
  }
}

}  // namespace tilefuzz::build
