// JSON as one line, from one process of tilefuzz to another. Strings keep their exact bytes, since
// a path need not be UTF-8.
#pragma once

#include <string>
#include <string_view>

#include "finding/json.hpp"

namespace tilefuzz {

std::string to_line(Json json);
// The result `is_discarded` if the line is cut short or damaged.
Json from_line(std::string_view line);

}  // namespace tilefuzz
