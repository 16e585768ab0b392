// The stored form of findings, shared by reports, crash files and messages between processes.
// Readers ignore fields they do not know.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "finding/finding.hpp"

namespace tilefuzz {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);
void to_json(Json& json, const Unchecked& unchecked);
void from_json(const Json& json, Unchecked& unchecked);

// Text that is not UTF-8, as a file name may be, is stored with replacement characters.
std::string to_text(const Json& json, int indent = -1);

}  // namespace tilefuzz
