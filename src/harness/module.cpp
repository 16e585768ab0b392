#include "harness/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "finding/spaces.hpp"
#include "harness/errors.hpp"
#include "tilefuzz/case.hpp"

namespace tilefuzz::harness {
namespace {

search::CompileAxis axis_of(const detail::AxisInfo& info) {
  if (info.numbers != nullptr) return {info.name, {info.numbers, info.numbers + info.count}};
  std::vector<search::Value> values = search::parse_values(info.spellings);
  if (values.size() != info.count) {
    throw HarnessError(fmt::format(
        "axis {} has {} values, but \"{}\" names {}; write them out, or give each an alias",
        info.name, info.count, info.spellings, values.size()));
  }
  return {info.name, std::move(values)};
}

void read_expectation(const detail::TargetInfo& info, search::Target& target) {
  if (info.expected[0] == nullptr) return;
  target.expected_kind = info.expected[0];
  if (info.expected[1] != nullptr) {
    target.expected_space = info.expected[1];
    if (info.expected[2] != nullptr) target.expected_place = info.expected[2];
  }
  check_expectation(target);
}

search::Target target_of(const detail::TargetInfo& info) {
  search::Target target{info.name, info.declared_at.file, info.declared_at.line};
  std::size_t point_count = 1;
  for (const detail::AxisInfo& axis : std::span(info.axes, info.axis_count)) {
    target.axes.push_back(axis_of(axis));
    point_count *= axis.count;
  }
  for (search::Point point = 0; info.allowed != nullptr && point < point_count; ++point) {
    if (info.allowed[point]) target.allowed.push_back(point);
  }
  for (const detail::PointInfo& point : std::span(info.points, info.point_count)) {
    target.compiled.push_back(point.point);
  }
  for (const char* const* build = info.builds; *build != nullptr; ++build) {
    target.builds.emplace_back(*build);
  }
  read_expectation(info, target);
  if (info.needed_arch != nullptr) target.needed_arch = info.needed_arch;
  target.suits_arch = info.suits_arch;
  return target;
}

}  // namespace

void check_expectation(const search::Target& target) {
  if (!target.expected_kind.empty() && !kind_named(target.expected_kind)) {
    throw HarnessError(fmt::format("target {} expects \"{}\", which is not a kind of finding",
                                   target.name, target.expected_kind));
  }
  if (!target.expected_space.empty() && !finding_space_named(target.expected_space)) {
    throw HarnessError(fmt::format("target {} expects a finding in \"{}\", which is not a space",
                                   target.name, target.expected_space));
  }
}

const detail::ModuleInfo* load_module(const std::string& file) {
  // Without RTLD_LOCAL, equal template names would bind to another build's code.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(fmt::format("cannot load the harness: {}", dlerror()));
  }
  using Entry = const detail::ModuleInfo*();
  auto* entry = reinterpret_cast<Entry*>(dlsym(library, "tilefuzz_module"));
  if (entry == nullptr) return nullptr;
  if (entry()->abi_version != detail::kAbiVersion) {
    throw std::runtime_error(
        fmt::format("{} was built with the headers of another tilefuzz; build it again", file));
  }
  return entry();
}

std::vector<search::Target> targets_of(const detail::ModuleInfo& module) {
  std::vector<search::Target> targets;
  for (const detail::TargetInfo* info = module.targets; info != nullptr; info = info->next) {
    targets.push_back(target_of(*info));
  }
  std::ranges::reverse(targets);
  return targets;
}

std::map<search::Point, Body> bodies_of(const detail::ModuleInfo& module,
                                        const std::string& target) {
  std::map<search::Point, Body> bodies;
  for (const detail::TargetInfo* info = module.targets; info != nullptr; info = info->next) {
    if (info->name != target) continue;
    for (const detail::PointInfo& point : std::span(info->points, info->point_count)) {
      bodies[point.point] = [run = point.run](detail::CaseHost& host) {
        Case handle(host);
        run(handle);
      };
    }
  }
  return bodies;
}

}  // namespace tilefuzz::harness
