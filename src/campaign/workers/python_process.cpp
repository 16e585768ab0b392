#include "campaign/workers/python_process.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "shadow/journal/journal.hpp"
#include "support/process.hpp"

namespace tilefuzz::campaign {

std::map<std::string, std::string> python_environment(const Session& session,
                                                      const Device& device) {
  std::map<std::string, std::string> environment = device.environment;
  environment["PYTHONPATH"] = prefixed("PYTHONPATH", session.installation.python_site);
  environment["TILEFUZZ_DEVICE"] = device.name();
  environment[shadow::kArchVariable] = device.arch;
  environment["TILEFUZZ_AUTOTUNE"] = session.options.autotune;
  // These caches hold launchers that link to this device, and timings that were taken on it.
  const std::filesystem::path cache = absolute(build::default_cache_folder()) / device.name();
  environment["TILEFUZZ_DEVICE_CACHE"] = cache;
  environment["TRITON_CACHE_DIR"] = cache / "triton";
  environment["TORCHINDUCTOR_CACHE_DIR"] = cache / "inductor";
  // Each tensor is then an allocation with bounds of its own, also where no Python hook runs.
  constexpr const char* kNoPool = "PYTORCH_NO_CUDA_MEMORY_CACHING";
  if (std::getenv(kNoPool) == nullptr) environment[kNoPool] = "1";
  return environment;
}

Device with_python_workers(const Session& session, Device device) {
  device.environment = python_environment(session, device);
  device.environment["TILEFUZZ_ENGINE"] = session.installation.python_library;
  device.worker = {find_python(), "-u", "-m", "tilefuzz._worker"};
  return device;
}

std::string find_python() {
  const char* chosen = std::getenv("TILEFUZZ_PYTHON");
  const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  if (const auto python = find_program(name)) return *python;
  throw std::runtime_error(fmt::format(
      "cannot find the program {}; set TILEFUZZ_PYTHON to a Python 3.10 or later", name));
}

}  // namespace tilefuzz::campaign
