// The compiled modules of one build of one target. Batches compile in the background.
#pragma once

#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <vector>

#include "build/harness_modules.hpp"
#include "cli/harness_file.hpp"

namespace tilefuzz::cli {

class PointModules {
 public:
  PointModules(Session& session, const TargetBuild& subject);

  // Starts to compile these points. Returns them in batches, in the order they will be ready.
  std::vector<std::vector<search::Point>> request(const std::vector<search::Point>& points);

  // Waits for the point, and compiles it alone if it was not requested. Nothing if it fails a
  // static_assert. Throws for any other compile error.
  std::optional<std::filesystem::path> module_for(search::Point point);

  // The error to give if no point at all is supported.
  std::runtime_error assertion_error(search::Point point);

 private:
  void start(const std::vector<search::Point>& points, bool is_urgent);
  bool is_in_first_module(search::Point point) const;

  Session& session_;
  const TargetBuild& subject_;
  std::map<search::Point, std::shared_future<build::Batch>> batches_;
};

}  // namespace tilefuzz::cli
