// Chooses the device, and says how a process is started on it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <cstdint>
#include <string_view>
#include "campaign/session/session.hpp"
#include "report/report.hpp"
#include "support/process.hpp"

namespace tilefuzz::campaign {

// The checks read PTX, so only a GPU without guards can show a fault that ptxas adds. A case runs
// there only after it has passed the checks.
enum class DeviceKind : std::uint8_t { Cpu, Gpu, UninstrumentedGpu };

// Reads the name that a crash file holds. Returns nothing for a name that is not known.
std::optional<DeviceKind> device_kind_named(std::string_view name);

struct Device {
  DeviceKind kind = DeviceKind::Cpu;
  std::string model;
  std::string arch;  // of the code that it is to run
  std::filesystem::path library;
  std::map<std::string, std::string> environment;
  std::vector<std::string> worker;  // the command that starts one; empty: tilefuzz-worker

  // The name in reports and crash files.
  std::string name() const;
  bool is_gpu() const { return kind != DeviceKind::Cpu; }
  bool can_see(Kind finding_kind) const;
};

// The value of a colon-separated variable with `entries` put first.
std::string prefixed(const char* variable, const std::string& entries);

// An empty `arch` means the default.
Device cpu_device(const Session& session, const std::string& arch);

// Starts a program on the device, and keeps every descendant of it there.
Command command_on(const Device& device, std::vector<std::string> arguments);

struct GpuProbe {
  std::optional<Device> device;
  std::string problem;
};
// Opens the GPU in a worker, once for the whole command.
const GpuProbe& probe_gpu(const Session& session);

// Follows --device. Throws std::runtime_error if that is "gpu" and no GPU here can run `arch`.
Device choose_device(const Session& session, const std::string& arch);

// The device and, under --device auto, the cpu device after a GPU: it sees kinds that a GPU cannot.
std::vector<Device> with_cpu_beside(const Session& session, const Device& device);

// The cpu device has run beside a GPU. That fills the gaps that were left to it, and adds its own.
void add_cpu_run(std::vector<Unchecked>& of_gpu, const std::vector<Unchecked>& of_cpu);
// For cases that the cpu device could not finish beside a GPU.
Unchecked too_slow_on_cpu(const std::string& target);

// A report that so far only says where it ran.
report::Report report_for(const Device& device);
// It names the first device, and the checks of all.
report::Report report_for(const std::vector<Device>& devices);

Device without_instrumentation(Device gpu);
// Undoes without_instrumentation. Any other device is returned as it is.
Device with_instrumentation(Device device);

// Has the finding say that the case checks clean.
void mark_as_uninstrumented(Finding& finding);

}  // namespace tilefuzz::campaign
