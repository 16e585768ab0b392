// The report that --json writes. Its fields are public: they may be added to, never changed.
#pragma once

#include <string>

#include "report/report.hpp"

namespace tilefuzz::report {

Json json_of(const Report& report);
std::string json_text_of(const Report& report);

}  // namespace tilefuzz::report
