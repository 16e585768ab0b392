// What a user has asked to have checked. The command stores it in the journal folder, where every
// process of the program finds it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.hpp"
#include "shadow/journal/suppression.hpp"

namespace tilefuzz::shadow {

struct Scope {
  std::vector<std::string> kernels;  // patterns; without any, every kernel
  std::vector<std::string> skipped_kernels;
  std::vector<Kind> kinds;                // without any, the default kinds
  std::optional<std::uint64_t> launches;  // of the kernels in scope, in each process
  std::vector<Suppression> suppressions;

  bool has_every_launch() const { return kernels.empty() && skipped_kernels.empty() && !launches; }
  bool has_everything() const {
    return has_every_launch() && kinds.empty() && suppressions.empty();
  }
  // A pattern may match the symbol, its readable name, or that name with its namespaces.
  bool has_kernel(const std::string& symbol) const;
  // A run that was cut short is never clean, so no list leaves out a timeout or a failed program.
  bool has_kind(Kind kind) const;
  // Leaked tensor memory can hang a GPU, so it is also reported wherever bounds are.
  bool has_kind_of(const Finding& finding) const;
  // The first that matches, or null.
  const Suppression* suppression_of(const Finding& finding) const;

  // Nothing if the finding is to be reported.
  std::optional<LeftOutFinding> leave_out(const Finding& finding) const;

  void store(const std::filesystem::path& folder) const;
  // Everything is in scope if the folder holds none.
  static Scope load(const std::filesystem::path& folder);
};

inline constexpr std::string_view kDefaultChecks = "default";

// The kinds that a value of --checks names: one kind, or a group of them. Throws std::runtime_error
// that lists the valid names.
std::vector<Kind> kinds_of_check(std::string_view name);

}  // namespace tilefuzz::shadow
