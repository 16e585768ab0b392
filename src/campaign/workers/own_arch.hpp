// A bundled target may need an arch other than the default, such as Blackwell's. Unless the command
// line chooses an arch or the GPU, it then runs on the cpu device, which stands in for any.
#pragma once

#include <optional>

#include "campaign/workers/device.hpp"
#include "campaign/workers/harness_file.hpp"

namespace tilefuzz::campaign {

// Nothing if the target stays with the arch that it was described for.
std::optional<Device> own_device_of(const Session& session, const TargetBuild& described);

// The target as its own device has it. That takes another compile, for which this waits.
TargetBuild for_own_arch(Session& session, const TargetBuild& described);

}  // namespace tilefuzz::campaign
