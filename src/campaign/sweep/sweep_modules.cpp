#include "campaign/sweep/sweep_modules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "campaign/fuzz/constraint_checks.hpp"
#include "campaign/fuzz/fuzzing.hpp"
#include "campaign/session/run_scope.hpp"
#include "campaign/workers/own_arch.hpp"
#include "campaign/workers/point_modules.hpp"
#include "search/point_plan.hpp"

namespace tilefuzz::campaign {
namespace {

// The targets as one arch has them, or why the file does not compile for it.
struct ArchTargets {
  std::vector<TargetBuild> targets;
  std::optional<build::CompileError> error;
};

// Chooses the one build that lists the targets. It is nvcc's if possible, since nvcc accepts more
// code than clang.
std::string describing_build(const Matrix& matrix) {
  for (const build::BuildTraits& build : build::known_builds()) {
    if (std::ranges::count(matrix.builds, build.name) != 0) return std::string(build.name);
  }
  return matrix.builds.front();
}

std::vector<ArchTargets> describe_on_each_arch(Session& session, const HarnessFile& file,
                                               const Matrix& matrix) {
  std::vector<std::shared_future<std::vector<TargetBuild>>> descriptions;
  descriptions.reserve(matrix.devices.size());
  for (const Device& device : matrix.devices) {
    descriptions.push_back(describe(session, file, {describing_build(matrix), device.arch}));
  }
  std::vector<ArchTargets> archs(descriptions.size());
  for (std::size_t i = 0; i < archs.size(); ++i) {
    try {
      archs[i].targets = Session::await(descriptions[i]);
    } catch (const build::CompileError& error) {
      archs[i].error = error;
    }
  }
  return archs;
}

const TargetBuild* target_named(const std::vector<TargetBuild>& targets, const std::string& name) {
  const auto found =
      std::ranges::find(targets, name, [](const TargetBuild& one) { return one.target.name; });
  return found == targets.end() ? nullptr : &*found;
}

// Each target that some arch has, once.
std::vector<TargetBuild> targets_among(const std::vector<ArchTargets>& archs) {
  std::vector<TargetBuild> targets;
  for (const ArchTargets& arch : archs) {
    for (const TargetBuild& described : arch.targets) {
      if (target_named(targets, described.target.name) == nullptr) targets.push_back(described);
    }
  }
  if (targets.empty()) throw build::CompileError(archs.back().error.value());
  return targets;
}

// A bundled target that none of the default archs suits brings its own.
void add_own_arch(Session& session, std::vector<ArchTargets>& archs, Matrix& matrix) {
  const auto is_suited = [](const ArchTargets& arch) {
    return !arch.targets.empty() && arch.targets.front().target.suits_arch;
  };
  if (std::ranges::any_of(archs, is_suited)) return;
  const TargetBuild described = targets_among(archs).front();
  if (const std::optional<Device> device = own_device_of(session, described)) {
    matrix.devices.push_back(*device);
    archs.push_back({{for_own_arch(session, described)}});
  }
}

void reject_flags_of_programs(const Options& options) {
  if (!options.after_dashes.empty() || !scope_of(options).has_every_launch()) {
    throw std::runtime_error("a target takes no arguments, --kernel, --skip-kernel or --launches");
  }
}

void add_wanted_builds(const std::vector<TargetBuild>& targets, Matrix& matrix) {
  for (const TargetBuild& described : targets) {
    for (const std::string& build : described.target.builds) {
      if (std::ranges::count(matrix.builds, build) == 0) matrix.builds.push_back(build);
    }
  }
}

std::vector<search::Point> swept_points(const Session& session, const search::Target& target) {
  const auto constraints = search::parse_constraints(session.options.constraints);
  return search::plan_points(target, target.points_within(constraints),
                             session.options.points.value_or(kEveryPoint));
}

// Proving that an arch has no point at all takes two compiles for each point of each build. So an
// arch that lacks a feature for the first and the last point is taken to lack it for all.
std::optional<build::CompileError> feature_lacked_by(Session& session,
                                                     const TargetBuild& described) {
  if (described.file.is_prebuilt() || !described.target.compiled.empty()) return std::nullopt;
  PointModules modules(session, described);
  modules.tolerate_missing_features();
  const auto [first, last] = std::ranges::minmax(swept_points(session, described.target));
  for (const search::Point point : {first, last}) {
    if (modules.module_for(point) ||
        modules.assertion_error(point).status != build::Outcome::Status::LacksFeature) {
      return std::nullopt;
    }
  }
  return modules.assertion_error(first);
}

void start_compiles(Session& session, const ArchTargets& arch, Cell& cell, TargetBuild& subject) {
  const TargetBuild* described = target_named(arch.targets, cell.subject);
  cell.compile_error = arch.error;
  if (arch.error) return;
  cell.unsupported = described != nullptr ? reason_to_skip(session, described->target)
                                          : "the harness does not declare it";
  if (!cell.can_run()) return;
  cell.compile_error = feature_lacked_by(session, *described);
  if (!cell.can_run()) return;

  subject = with_build(*described, cell.build);
  const std::vector<search::Point> points = swept_points(session, subject.target);
  for (const search::Point point : points) cell.points[point] = subject.target.config_at(point);
  PointModules modules(session, subject);
  modules.tolerate_missing_features();
  modules.request(points);
}

void await_compiles(Session& session, Cell& cell, const TargetBuild& subject) {
  if (!cell.can_run() || subject.file.is_prebuilt()) return;
  PointModules modules(session, subject);
  try {
    for (const auto& [point, config] : cell.points) {
      if (!modules.module_for(point)) {
        cell.refused_points.emplace(point, modules.assertion_error(point));
      }
    }
  } catch (const build::CompileError& error) {
    cell.compile_error = error;
  }
  if (cell.refused_points.size() == cell.points.size()) {
    cell.compile_error = cell.refused_points.begin()->second;
  }
}

}  // namespace

CompiledCells compile_cells(Session& session, const HarnessFile& file, Matrix& matrix) {
  const Console::Progress progress = session.console.show_progress(
      [&] { return fmt::format("compiling, {} started", session.compiler.counts().compiled); });
  std::vector<ArchTargets> archs = describe_on_each_arch(session, file, matrix);
  add_own_arch(session, archs, matrix);
  const std::vector<TargetBuild> targets = targets_among(archs);
  reject_flags_of_programs(session.options);
  for (const search::Constraint& constraint :
       search::parse_constraints(session.options.constraints)) {
    check_values_exist(constraint, targets);
  }
  if (file.is_prebuilt()) {
    matrix.builds = {targets.front().variant.build};
  } else if (session.options.builds.empty()) {
    add_wanted_builds(targets, matrix);
  }

  CompiledCells compiled;
  auto& [cells, subjects] = compiled;
  for (const TargetBuild& described : targets) {
    for (const std::string& build : matrix.builds) {
      for (std::size_t i = 0; i < archs.size(); ++i) {
        cells.push_back({described.target.name, build, matrix.devices[i]});
        start_compiles(session, archs[i], cells.back(), subjects.emplace_back(described));
      }
    }
  }
  for (std::size_t i = 0; i < cells.size(); ++i) await_compiles(session, cells[i], subjects[i]);
  classify_compile_errors(cells);
  return compiled;
}

}  // namespace tilefuzz::campaign
