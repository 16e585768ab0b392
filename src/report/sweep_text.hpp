// A sweep as a person reads it: each fault once, and then the matrix of each subject.
#pragma once

#include <string>

#include "report/report.hpp"

namespace tilefuzz::report {

// The report has a sweep. Every line ends in a newline.
std::string sweep_text_of(const Report& report);

}  // namespace tilefuzz::report
