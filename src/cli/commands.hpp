// The commands. Each throws std::exception, with a message for the user, where the status is Error.
#pragma once

#include "cli/session/session.hpp"

namespace tilefuzz::cli {

Status fuzz(Session& session);
Status replay(Session& session);
Status minimize(Session& session);
Status sweep(Session& session);
Status merge(Session& session);
Status export_case(Session& session);
Status run(Session& session);
Status show(Session& session);
Status list(Session& session);
Status init(Session& session);
Status doctor(Session& session);

}  // namespace tilefuzz::cli
