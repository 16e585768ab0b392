// How the results of a case travel from the worker of one build to that of another.
#pragma once

#include <string>

namespace tilefuzz::harness {

// Each file is left out if its name is empty, or if the case has failed before it is needed.
struct ResultFiles {
  std::string save_to;
  std::string compare_with;
  std::string other_build;  // which saved `compare_with`
  std::string buffers_to;   // a folder for the record of each buffer, written as it is made
};

}  // namespace tilefuzz::harness
