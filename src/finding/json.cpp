#include "finding/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string_view>

#include "finding/spaces.hpp"
#include "support/json_fields.hpp"

namespace tilefuzz {
namespace {

using enum Presence;

// Other files also convert findings, through to_json and from_json, and do not see the lists below.
// These types keep the templates that are instantiated here apart from theirs.
struct StoredFinding : Finding {};
struct StoredUnchecked : Unchecked {};

// A field that is stored in another form is converted to that form, listed, and converted back.
// Writing then leaves it as it was, and reading replaces it.

void list_mask(auto& field, const char* key, std::uint32_t& mask) {
  std::vector<unsigned> members;
  for (unsigned bit = 0; bit < ptx::kWarpSize; ++bit) {
    if ((mask >> bit & 1) != 0) members.push_back(bit);
  }
  field(key, members, Required);
  mask = 0;
  for (const unsigned bit : members) {
    if (bit >= ptx::kWarpSize) throw std::runtime_error(fmt::format("\"{}\" holds {}", key, bit));
    mask |= 1U << bit;
  }
}

template <class Enum>
Enum known(std::optional<Enum> value, const char* key, const std::string& name) {
  if (value) return *value;
  throw std::runtime_error(
      fmt::format("unknown {} \"{}\"; it may be from a later tilefuzz", key, name));
}

constexpr auto kCauseNames =
    std::to_array<std::string_view>({"other", "kernel-not-run", "interruption", "deleted-results",
                                     "no-case-accepted", "left-to-cpu"});

// A cause from a later tilefuzz is one that no decision here depends on.
void list_cause(auto& field, Unchecked::Cause& cause) {
  std::string name(kCauseNames.at(static_cast<std::size_t>(cause)));
  field("cause", name, Optional);
  const auto* found = std::ranges::find(kCauseNames, name);
  cause = found == kCauseNames.end() ? Unchecked::Cause::Other
                                     : static_cast<Unchecked::Cause>(found - kCauseNames.begin());
}

// A report may have no "cause" and "target", and `merge` needs them. Such a report holds these very
// words, so they stay as they are when a message is reworded.
void infer_from_text(Unchecked& item) {
  if (item.reason == "the run was interrupted") item.cause = Unchecked::Cause::Interruption;
  if (item.reason == "no case of it was accepted") item.cause = Unchecked::Cause::NoCaseAccepted;
  constexpr std::string_view kPrefix = "target ";
  if (item.what.starts_with(kPrefix) && item.what.find(' ', kPrefix.size()) == std::string::npos) {
    item.target = item.what.substr(kPrefix.size());
  }
}

}  // namespace

void list_fields(auto& field, Frame& frame) {
  field("file", frame.file, Required);
  field("line", frame.line, Required);
  field("function", frame.function, Optional);
}

void list_fields(auto& field, Access& access) {
  field("direction", access.direction, Required);
  field("size_bytes", access.size_bytes, Required);
  // The address is text, because many JSON readers round integers above 2^53.
  std::string address = fmt::format("{:#x}", access.address);
  field("address", address, Optional);
  access.address = std::strtoull(address.c_str(), nullptr, 0);
}

void list_fields(auto& field, Subject& object) {
  field("name", object.name, Required);
  field("size_bytes", object.size_bytes, Required);
  field("offset_bytes", object.offset_bytes, Required);
  const Presence indexing = object.indexing.element_bytes != 0 ? Optional : OmittedIfEmpty;
  field("element_bytes", object.indexing.element_bytes, indexing);
  field("shape", object.indexing.shape, indexing);
  field("strides", object.indexing.strides, indexing);
  field("allocated_at", object.allocated_at, OmittedIfEmpty);
  field("freed_at", object.freed_at, OmittedIfEmpty);
}

void list_fields(auto& field, Threads& threads) {
  std::vector<std::uint32_t> block(threads.block.begin(), threads.block.end());
  field("block", block, Required);
  if (block.size() != 3) throw std::runtime_error("\"block\" must be three numbers");
  threads.block = {block[0], block[1], block[2]};
  list_mask(field, "warps", threads.warps);
  list_mask(field, "lanes", threads.lanes);
}

void list_fields(auto& field, Touch& touch) {
  list_mask(field, "lanes", touch.lanes);
  field("offset_bytes", touch.offset_bytes, Required);
  field("size_bytes", touch.size_bytes, Required);
  field("at_fault", touch.is_at_fault, Optional);
}

void list_fields(auto& field, TensorCells& cells) {
  field("first_lane", cells.first_lane, Required);
  field("lanes", cells.lanes, Required);
  field("first_column", cells.first_column, Required);
  field("columns", cells.columns, Required);
}

void list_fields(auto& field, TensorPicture& picture) {
  field("allocated", picture.allocated, Optional);
  field("touched", picture.touched, Optional);
  field("earlier", picture.earlier, OmittedIfEmpty);
  field("at_fault", picture.at_fault, Optional);
}

void list_fields(auto& field, RelatedPlace& place) {
  field("label", place.label, Required);
  field("stack", place.stack, Optional);
  field("instruction", place.instruction, OmittedIfEmpty);
  field("threads", place.threads, OmittedIfEmpty);
  field("touches", place.touches, OmittedIfEmpty);
  field("source_lines", place.source_lines, OmittedIfEmpty);
}

void list_fields(auto& field, StoredFinding& finding) {
  std::string kind(name_of(finding.kind));
  field("kind", kind, Required);
  finding.kind = known(kind_named(kind), "kind", kind);
  std::optional<std::string> space;
  if (finding.space) space = ptx::name_of(*finding.space);
  field("space", space, OmittedIfEmpty);
  if (space) finding.space = known(finding_space_named(*space), "space", *space);
  std::string severity(name_of(severity_of(finding)));
  field("severity", severity, Optional);
  finding.is_tolerated =
      severity == name_of(Severity::Warning) && severity_of(finding.kind) == Severity::Error;
  field("message", finding.message, Optional);
  field("cure", finding.cure, OmittedIfEmpty);
  field("kernel", finding.kernel, Optional);
  field("instruction", finding.instruction, OmittedIfEmpty);
  field("stack", finding.stack, Optional);
  field("access", finding.access, OmittedIfEmpty);
  field("object", finding.object, OmittedIfEmpty);
  field("threads", finding.threads, OmittedIfEmpty);
  field("touches", finding.touches, OmittedIfEmpty);
  field("tensor_memory", finding.tensor_memory, OmittedIfEmpty);
  field("related", finding.related, OmittedIfEmpty);
  field("launched_at", finding.launched_at, OmittedIfEmpty);
  field("count", finding.count, Optional);
  field("consequences", finding.consequences, OmittedIfEmpty);
}

void list_fields(auto& field, StoredUnchecked& unchecked) {
  field("what", unchecked.what, Required);
  field("reason", unchecked.reason, Required);
  field("remedy", unchecked.remedy, Optional);
  field("count", unchecked.count, Optional);
  list_cause(field, unchecked.cause);
  field("target", unchecked.target, OmittedIfEmpty);
}

void to_json(Json& json, const Finding& finding) { json = json_of(StoredFinding{finding}); }

void from_json(const Json& json, Finding& finding) { finding = converted<StoredFinding>(json); }

void to_json(Json& json, const Unchecked& unchecked) { json = json_of(StoredUnchecked{unchecked}); }

void from_json(const Json& json, Unchecked& unchecked) {
  unchecked = converted<StoredUnchecked>(json);
  if (!has_field(json, "cause")) infer_from_text(unchecked);
}

}  // namespace tilefuzz
