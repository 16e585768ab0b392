#include "cli/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/worker_process.hpp"
#include "shadow/journal.hpp"
#include "tilefuzz/detail/arch.hpp"

namespace tilefuzz::cli {
namespace {

constexpr std::array kCheckedKinds = {
    Kind::OutOfBounds, Kind::Misaligned,     Kind::UseAfterFree, Kind::BadTensorMap,
    Kind::Deadlock,    Kind::WrongResult,    Kind::Trap,         Kind::ApiError,
    Kind::Timeout,     Kind::ProgramFailure, Kind::Underaligned,
};

// The value of a colon-separated variable with `entries` put first.
std::string prefixed(const char* variable, const std::string& entries) {
  const char* present = std::getenv(variable);
  return present != nullptr && *present != '\0' ? entries + ':' + present : entries;
}

GpuProbe open_gpu(const Session& session) {
  Device device{.name = "gpu", .library = session.installation.gpu_library};
  device.environment = {
      {"CUDA_INJECTION64_PATH", device.library},
      {"LD_LIBRARY_PATH", prefixed("LD_LIBRARY_PATH", build::cuda_library_folder())}};
  try {
    WorkerProcess worker(session, device, WorkerOutput::Kept);
    const auto opened = worker.call<harness::DeviceOpened>(harness::OpenDevice{device.library});
    device.arch = opened.arch;
    device.model = opened.model;
    return {device};
  } catch (const std::runtime_error& error) {
    return {std::nullopt, error.what()};
  }
}

}  // namespace

bool Device::can_see(Kind kind) const {
  return std::ranges::count(kCheckedKinds, kind) != 0 && !(is_gpu() && needs_history(kind));
}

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
  auto [gpu, problem] = probe_gpu(session);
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

report::Report report_for(const Device& device) {
  report::Report report{device.name, device.model, device.arch};
  std::ranges::copy_if(kCheckedKinds, std::back_inserter(report.checks),
                       [&](Kind kind) { return device.can_see(kind); });
  return report;
}

}  // namespace tilefuzz::cli
