// Divides campaigns into streams, and runs those on the cores and GPUs of this machine.
#pragma once

#include <deque>

#include "cli/fuzz/campaign.hpp"

namespace tilefuzz::cli {

// The first error of any stream stops them all, and is thrown here.
void run_campaigns(Session& session, const FuzzSettings& settings, std::deque<Campaign>& campaigns);

}  // namespace tilefuzz::cli
