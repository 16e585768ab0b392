#include "campaign/workers/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include <array>
#include "build/carried_environment.hpp"
#include "build/toolkit.hpp"
#include "campaign/workers/known_gpu.hpp"
#include "campaign/workers/worker_process.hpp"
#include "shadow/journal/journal.hpp"
#include "shadow/journal/line_log.hpp"
#include "tilefuzz/detail/arch.hpp"

namespace tilefuzz::campaign {
namespace {

constexpr auto kDeviceNames = std::to_array<std::string_view>({"cpu", "gpu", "gpu-uninstrumented"});

// AddressSanitizer otherwise refuses to start after a preloaded library.
constexpr const char* kAllowPreloadUnderAsan = "verify_asan_link_order=0";

// The entries that `prefixed` put before the variable's own value.
std::string added_entries(const std::string& name, const std::string& value) {
  const std::size_t inherited = prefixed(name.c_str(), "").size();
  return value.substr(0, value.size() - inherited);
}

Device gpu_device(const Session& session) {
  Device device{.kind = DeviceKind::Gpu, .library = session.installation.gpu_library};
  device.environment = {
      {"CUDA_INJECTION64_PATH", device.library},
      {"LD_PRELOAD",
       prefixed("LD_PRELOAD", build::preload_name_of(session.installation.calls_library))},
      {"ASAN_OPTIONS", prefixed("ASAN_OPTIONS", kAllowPreloadUnderAsan)},
      {"LD_LIBRARY_PATH", prefixed("LD_LIBRARY_PATH", build::cuda_library_folder())}};
  return device;
}

GpuProbe open_gpu(const Session& session) {
  Device device = gpu_device(session);
  try {
    WorkerProcess worker(session, device, WorkerOutput::Kept);
    const auto opened = worker.call<harness::DeviceOpened>(harness::OpenDevice{device.library});
    device.arch = opened.arch;
    device.model = opened.model;
    remember_gpu({device.arch, device.model});
    return {device};
  } catch (const std::runtime_error& error) {
    return {std::nullopt, error.what()};
  }
}

// --device gpu trusts the remembered GPU. --device auto must probe it, to know whether to fall back
// to the cpu device.
GpuProbe find_gpu(const Session& session) {
  const std::optional<KnownGpu> known =
      session.options.device == DeviceChoice::Gpu ? recall_gpu() : std::nullopt;
  if (!known) return probe_gpu(session);
  Device device = gpu_device(session);
  device.arch = known->arch;
  device.model = known->model;
  return {device};
}

}  // namespace

std::string prefixed(const char* variable, const std::string& entries) {
  const char* present = std::getenv(variable);
  return present != nullptr && *present != '\0' ? entries + ':' + present : entries;
}

std::optional<DeviceKind> device_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kDeviceNames, name);
  if (found == kDeviceNames.end()) return std::nullopt;
  return static_cast<DeviceKind>(found - kDeviceNames.begin());
}

std::string Device::name() const {
  return std::string(kDeviceNames.at(static_cast<std::size_t>(kind)));
}

bool Device::can_see(Kind finding_kind) const { return !is_gpu() || !needs_history(finding_kind); }

Device cpu_device(const Session& session, const std::string& arch) {
  const build::Installation& installation = session.installation;
  Device device{DeviceKind::Cpu, "PTX executor", arch.empty() ? build::Variant{}.arch : arch,
                installation.cpu_library};
  const std::string folders =
      fmt::format("{}:{}", installation.cpu_folder.string(), device.library.parent_path().string());
  device.environment = {
      {"LD_PRELOAD", prefixed("LD_PRELOAD", build::preload_name_of(device.library))},
      {"LD_LIBRARY_PATH", prefixed("LD_LIBRARY_PATH", folders)},
      {"ASAN_OPTIONS", prefixed("ASAN_OPTIONS", kAllowPreloadUnderAsan)},
      {"NVTX_INJECTION64_PATH", device.library},
      {shadow::kArchVariable, device.arch}};
  return device;
}

Command command_on(const Device& device, std::vector<std::string> arguments) {
  using build::CarryRule;
  Command command{.arguments = std::move(arguments), .awaits_descendants = true};
  std::string preloads =
      build::preload_name_of(build::Installation::of_this_program().children_library);
  for (const auto& [name, value] : device.environment) {
    if (name == "LD_PRELOAD") {
      preloads += ':' + added_entries(name, value);
    } else if (name == "LD_LIBRARY_PATH" && device.is_gpu()) {
      // It only leads to CUPTI, so the program's own choice of libraries comes first.
      carry(command, name, CarryRule::Last, added_entries(name, value));
      command.environment[name] = value;
    } else if (name == "LD_LIBRARY_PATH" || name == "PYTHONPATH") {
      carry(command, name, CarryRule::First, added_entries(name, value));
    } else if (name == "CUDA_INJECTION64_PATH") {
      carry(command, name, CarryRule::Always, value);
    } else {
      carry(command, name, CarryRule::IfUnset, value);
    }
  }
  carry(command, "LD_PRELOAD", CarryRule::First, preloads);
  carry(command, "ASAN_OPTIONS", CarryRule::First, kAllowPreloadUnderAsan);
  if (const char* line_log = std::getenv(shadow::kLineLogVariable)) {
    carry(command, shadow::kLineLogVariable, CarryRule::IfUnset, line_log);
  }
  return command;
}

const GpuProbe& probe_gpu(const Session& session) {
  static const GpuProbe probe = open_gpu(session);
  return probe;
}

Device choose_device(const Session& session, const std::string& arch) {
  if (session.options.device == DeviceChoice::Cpu) return cpu_device(session, arch);
  auto [gpu, problem] = find_gpu(session);
  if (gpu && arch.empty()) return *gpu;
  if (gpu && detail::arch_meets(gpu->arch.c_str(), arch.c_str())) {
    gpu->arch = arch;
    return *gpu;
  }
  if (session.options.device == DeviceChoice::Auto) return cpu_device(session, arch);
  if (gpu) problem = fmt::format("the {} is {} and cannot run {}", gpu->model, gpu->arch, arch);
  throw std::runtime_error(
      fmt::format("--device gpu: no usable GPU: {}; --device cpu needs none", problem));
}

std::vector<Device> with_cpu_beside(const Session& session, const Device& device) {
  if (!device.is_gpu() || session.options.device != DeviceChoice::Auto) return {device};
  return {device, cpu_device(session, device.arch)};
}

void add_cpu_run(std::vector<Unchecked>& of_gpu, const std::vector<Unchecked>& of_cpu) {
  std::erase_if(of_gpu,
                [](const Unchecked& item) { return item.cause == Unchecked::Cause::LeftToCpu; });
  for (Unchecked item : of_cpu) {
    item.what += ", on the cpu device";
    item.target.clear();  // the GPU may have checked it
    item.remedy = "give --device gpu, to do without the checks that only the cpu device has";
    merge_into(of_gpu, item);
  }
}

Unchecked too_slow_on_cpu(const std::string& target) {
  return {"large cases of target " + target,
          "they pass on the gpu, but take too long on the cpu device",
          "narrow the sizes with --set, or give --device gpu"};
}

report::Report report_for(const Device& device) { return report_for(std::vector{device}); }

report::Report report_for(const std::vector<Device>& devices) {
  const Device& first = devices.front();
  report::Report report{first.name(), first.model, first.arch};
  std::ranges::copy_if(default_kinds(), std::back_inserter(report.checks), [&](Kind kind) {
    return std::ranges::any_of(devices, [&](const Device& device) { return device.can_see(kind); });
  });
  return report;
}

Device without_instrumentation(Device gpu) {
  gpu.kind = DeviceKind::UninstrumentedGpu;
  gpu.environment[shadow::kUninstrumentedVariable] = "1";
  return gpu;
}

Device with_instrumentation(Device device) {
  if (device.environment.erase(shadow::kUninstrumentedVariable) != 0) device.kind = DeviceKind::Gpu;
  return device;
}

void mark_as_uninstrumented(Finding& finding) {
  finding.message = "it checks clean, but fails without instrumentation: " + finding.message;
}

}  // namespace tilefuzz::campaign
