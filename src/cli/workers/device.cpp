#include "cli/workers/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "build/toolkit.hpp"
#include "cli/workers/known_gpu.hpp"
#include "cli/workers/worker_process.hpp"
#include "shadow/journal.hpp"
#include "tilefuzz/detail/arch.hpp"

namespace tilefuzz::cli {
namespace {

Device gpu_device(const Session& session) {
  Device device{.name = "gpu", .library = session.installation.gpu_library};
  device.environment = {
      {"CUDA_INJECTION64_PATH", device.library},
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

// Only a choice between the devices must know that the GPU still opens.
GpuProbe find_gpu(const Session& session) {
  const std::optional<KnownGpu> known =
      session.options.device == "gpu" ? recall_gpu() : std::nullopt;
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

bool Device::can_see(Kind kind) const { return !is_gpu() || !needs_history(kind); }

Device cpu_device(const Session& session, const std::string& arch) {
  const build::Installation& installation = session.installation;
  Device device{"cpu", "PTX executor", arch.empty() ? build::Variant{}.arch : arch,
                installation.cpu_library};
  const std::string folders =
      fmt::format("{}:{}", installation.cpu_folder.string(), device.library.parent_path().string());
  // By its bare name, because LD_PRELOAD cannot hold a path with a space.
  device.environment = {{"LD_PRELOAD", prefixed("LD_PRELOAD", device.library.filename())},
                        {"LD_LIBRARY_PATH", prefixed("LD_LIBRARY_PATH", folders)},
                        // AddressSanitizer otherwise refuses to start after a preloaded library.
                        {"ASAN_OPTIONS", prefixed("ASAN_OPTIONS", "verify_asan_link_order=0")},
                        {shadow::kArchVariable, device.arch}};
  return device;
}

const GpuProbe& probe_gpu(const Session& session) {
  static const GpuProbe probe = open_gpu(session);
  return probe;
}

Device choose_device(const Session& session, const std::string& arch) {
  if (session.options.device == "cpu") return cpu_device(session, arch);
  auto [gpu, problem] = find_gpu(session);
  if (gpu && arch.empty()) return *gpu;
  if (gpu && detail::arch_meets(gpu->arch.c_str(), arch.c_str())) {
    gpu->arch = arch;
    return *gpu;
  }
  if (session.options.device == "auto") return cpu_device(session, arch);
  if (gpu) problem = fmt::format("the {} is {} and cannot run {}", gpu->model, gpu->arch, arch);
  throw std::runtime_error(
      fmt::format("--device gpu: no usable GPU: {}; --device cpu needs none", problem));
}

std::vector<Device> with_cpu_beside(const Session& session, const Device& device) {
  if (!device.is_gpu() || session.options.device != "auto") return {device};
  return {device, cpu_device(session, device.arch)};
}

Unchecked unchecked_on_cpu(Unchecked item) {
  item.what += ", on the cpu device";
  item.remedy = "give --device gpu, to do without the checks that only the cpu device has";
  return item;
}

Unchecked too_slow_on_cpu(const std::string& target) {
  return {"large cases of target " + target,
          "they pass on the gpu, but take too long on the cpu device",
          "narrow the sizes with --set, or give --device gpu"};
}

report::Report report_for(const Device& device) { return report_for(std::vector{device}); }

report::Report report_for(const std::vector<Device>& devices) {
  const Device& first = devices.front();
  report::Report report{first.name, first.model, first.arch};
  std::ranges::copy_if(all_kinds(), std::back_inserter(report.checks), [&](Kind kind) {
    return std::ranges::any_of(devices, [&](const Device& device) { return device.can_see(kind); });
  });
  return report;
}

}  // namespace tilefuzz::cli
