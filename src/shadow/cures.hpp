// What to change, for the faults whose cause is certain.
#pragma once

#include <string>

#include "shadow/fault.hpp"

namespace tilefuzz::shadow {

// Empty where the cause is not certain.
std::string cure_for(const AccessFault& fault);

}  // namespace tilefuzz::shadow
