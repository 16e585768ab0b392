// The report as one page that needs no other file. The code of the page is in page/.
#pragma once

#include <string>

#include "report/report.hpp"

namespace tilefuzz::report {

std::string html_text_of(const Report& report);

}  // namespace tilefuzz::report
