#include "campaign/workers/own_arch.hpp"

namespace tilefuzz::campaign {

std::optional<Device> own_device_of(const Session& session, const TargetBuild& described) {
  const Options& options = session.options;
  if (described.target.suits_arch || !described.file.is_bundled || !options.arch.empty() ||
      !options.archs.empty() || options.device == DeviceChoice::Gpu) {
    return std::nullopt;
  }
  return cpu_device(session, described.target.needed_arch);
}

TargetBuild for_own_arch(Session& session, const TargetBuild& described) {
  const std::optional<Device> device = own_device_of(session, described);
  if (!device) return described;
  const auto description =
      describe(session, described.file, {described.variant.build, device->arch});
  // A bundled file holds one target.
  return Session::await(description).front();
}

}  // namespace tilefuzz::campaign
