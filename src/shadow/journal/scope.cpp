#include "shadow/journal/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "support/files.hpp"
#include "support/glob.hpp"
#include "support/json.hpp"
#include "support/symbol_names.hpp"

namespace tilefuzz::shadow {
namespace {

constexpr const char* kScopeFile = "scope.json";

}  // namespace

bool Scope::has_kernel(const std::string& symbol) const {
  const std::vector<std::string> names = {symbol, readable_name(symbol), qualified_name(symbol)};
  const auto matches = [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](auto& name) { return matches_function(pattern, name); });
  };
  return (kernels.empty() || std::ranges::any_of(kernels, matches)) &&
         std::ranges::none_of(skipped_kernels, matches);
}

bool Scope::has_kind(Kind kind) const {
  if (kinds.empty()) return is_default(kind);
  return std::ranges::count(kinds, kind) != 0 || kind == Kind::Timeout ||
         kind == Kind::ProgramFailure;
}

bool Scope::has_kind_of(const Finding& finding) const {
  const bool leaks_columns = finding.kind == Kind::Leak && finding.space == ptx::Space::Tensor;
  return has_kind(finding.kind) || (leaks_columns && has_kind(Kind::OutOfBounds));
}

const Suppression* Scope::suppression_of(const Finding& finding) const {
  const auto found = std::ranges::find_if(
      suppressions, [&](const Suppression& suppression) { return suppression.matches(finding); });
  return found == suppressions.end() ? nullptr : &*found;
}

std::optional<LeftOutFinding> Scope::leave_out(const Finding& finding) const {
  const Suppression* suppression = suppression_of(finding);
  if (suppression == nullptr && has_kind_of(finding)) return std::nullopt;
  return LeftOutFinding::of(finding, suppression);
}

void Scope::store(const std::filesystem::path& folder) const {
  // Each rule keeps its line number, by which its uses are counted.
  std::string rules;
  int line = 1;
  for (const Suppression& suppression : suppressions) {
    rules.append(suppression.line - line, '\n');
    rules += fmt::format("{} # {}", suppression.rule(), suppression.reason);
    line = suppression.line;
  }
  Json json = {{"kernels", kernels},
               {"skipped_kernels", skipped_kernels},
               {"kinds", kinds},
               {"suppressions", rules}};
  if (launches) json["launches"] = *launches;
  write_file(folder / kScopeFile, to_record(json));
}

Scope Scope::load(const std::filesystem::path& folder) {
  if (folder.empty() || !std::filesystem::exists(folder / kScopeFile)) return {};
  const Json json = read_records(folder / kScopeFile).at(0);
  Scope scope;
  json.at("kernels").get_to(scope.kernels);
  json.at("skipped_kernels").get_to(scope.skipped_kernels);
  json.at("kinds").get_to(scope.kinds);
  if (json.contains("launches")) scope.launches = json.at("launches").get<std::uint64_t>();
  scope.suppressions = parse_suppressions(json.at("suppressions").get<std::string>(), kScopeFile);
  return scope;
}

std::vector<Kind> kinds_of_check(std::string_view name) {
  if (name == kDefaultChecks) return default_kinds();
  if (name == "memory") {
    return {Kind::OutOfBounds, Kind::UseAfterFree, Kind::BadTensorMap, Kind::Misaligned,
            Kind::Underaligned};
  }
  if (name == "history") {
    return {Kind::UninitializedRead, Kind::Race, Kind::BarrierMisuse, Kind::Deadlock};
  }
  if (name == "bounds") return {Kind::OutOfBounds, Kind::UseAfterFree, Kind::BadTensorMap};
  if (name == "alignment") return {Kind::Misaligned, Kind::Underaligned};
  if (const auto kind = kind_named(name)) return {*kind};
  throw std::runtime_error(fmt::format(
      "unknown check '{}'; give default, memory, bounds, alignment, history, or a kind of finding "
      "such as out-of-bounds, misaligned, race, trap, api-error or leak",
      name));
}

}  // namespace tilefuzz::shadow
