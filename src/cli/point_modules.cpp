#include "cli/point_modules.hpp"

#include <algorithm>

namespace tilefuzz::cli {

PointModules::PointModules(Session& session, const TargetBuild& subject)
    : session_(session), subject_(subject) {}

std::vector<std::vector<search::Point>> PointModules::request(
    const std::vector<search::Point>& points) {
  std::vector<search::Point> ready;
  std::vector<search::Point> missing;
  for (const search::Point point : points) {
    const bool needs_no_compile = subject_.file.is_prebuilt() || is_in_first_module(point);
    (needs_no_compile ? ready : missing).push_back(point);
  }
  std::vector<std::vector<search::Point>> batches = build::split_into_batches(missing);
  for (const std::vector<search::Point>& batch : batches) start(batch, /*is_urgent=*/false);
  if (!ready.empty()) batches.insert(batches.begin(), ready);
  return batches;
}

std::optional<std::filesystem::path> PointModules::module_for(search::Point point) {
  if (is_in_first_module(point)) return subject_.first_module;
  if (subject_.file.is_prebuilt()) return std::nullopt;
  if (!batches_.contains(point)) start({point}, /*is_urgent=*/true);
  const build::Batch& batch = Session::await(batches_.at(point));
  const auto module = batch.modules.find(point);
  return module == batch.modules.end() ? std::nullopt : std::optional(module->second);
}

std::runtime_error PointModules::assertion_error(search::Point point) {
  return build::compile_error(job_for(session_, subject_.file, subject_.variant),
                              Session::await(batches_.at(point)).first_assertion);
}

void PointModules::start(const std::vector<search::Point>& points, bool is_urgent) {
  // The task owns its inputs, because it may outlive this object.
  const auto batch = session_.compiles.submit(
      [&compiler = session_.compiler, job = job_for(session_, subject_.file, subject_.variant),
       target = subject_.target, points] { return compile_batch(compiler, job, target, points); },
      is_urgent);
  for (const search::Point point : points) batches_[point] = batch;
}

bool PointModules::is_in_first_module(search::Point point) const {
  return std::ranges::count(subject_.target.compiled, point) != 0;
}

}  // namespace tilefuzz::cli
