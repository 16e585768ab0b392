// Chooses the device, and says how a process is started on it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/session.hpp"
#include "report/report.hpp"

namespace tilefuzz::cli {

struct Device {
  std::string name;  // "cpu" or "gpu"
  std::string model;
  std::string arch;  // of the code that it is to run
  std::filesystem::path library;
  std::map<std::string, std::string> environment;

  bool is_gpu() const { return name == "gpu"; }
  bool can_see(Kind kind) const;
};

// An empty `arch` means the default.
Device cpu_device(const Session& session, const std::string& arch);

struct GpuProbe {
  std::optional<Device> device;
  std::string problem;
};
// Opens the GPU in a worker, once for the whole command.
const GpuProbe& probe_gpu(const Session& session);

// Follows --device. Throws std::runtime_error if that is "gpu" and no GPU here can run `arch`.
Device choose_device(const Session& session, const std::string& arch);

// A report that so far only says where it ran.
report::Report report_for(const Device& device);

}  // namespace tilefuzz::cli
