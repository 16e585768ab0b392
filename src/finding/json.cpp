#include "finding/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace tilefuzz {
namespace {

Json stack_json(const std::vector<Frame>& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack) {
    frames.push_back({{"file", frame.file}, {"line", frame.line}, {"function", frame.function}});
  }
  return frames;
}

std::vector<Frame> stack_from(const Json& json, const char* key) {
  std::vector<Frame> stack;
  for (const Json& frame : json.value(key, Json::array())) {
    stack.push_back({frame.at("file"), frame.at("line"), frame.value("function", "")});
  }
  return stack;
}

Json members_of(std::uint32_t mask) {
  Json members = Json::array();
  for (int bit = 0; bit < ptx::kWarpSize; ++bit) {
    if ((mask >> bit & 1) != 0) members.push_back(bit);
  }
  return members;
}

std::uint32_t mask_of(const Json& members) {
  std::uint32_t mask = 0;
  for (const Json& bit : members) mask |= 1U << bit.get<unsigned>() % ptx::kWarpSize;
  return mask;
}

Json threads_json(const Threads& threads) {
  return {{"block", threads.block},
          {"warps", members_of(threads.warps)},
          {"lanes", members_of(threads.lanes)}};
}

std::optional<Threads> threads_from(const Json& owner) {
  if (!owner.contains("threads")) return std::nullopt;
  const Json& threads = owner["threads"];
  return Threads{threads.at("block"), mask_of(threads.at("warps")), mask_of(threads.at("lanes"))};
}

Json touches_json(const std::vector<Touch>& touches) {
  Json stored = Json::array();
  for (const Touch& touch : touches) {
    stored.push_back({{"lanes", members_of(touch.lanes)},
                      {"offset_bytes", touch.offset_bytes},
                      {"size_bytes", touch.size_bytes},
                      {"at_fault", touch.is_at_fault}});
  }
  return stored;
}

std::vector<Touch> touches_from(const Json& owner) {
  std::vector<Touch> touches;
  for (const Json& touch : owner.value("touches", Json::array())) {
    touches.push_back({mask_of(touch.at("lanes")), touch.at("offset_bytes"), touch.at("size_bytes"),
                       touch.value("at_fault", false)});
  }
  return touches;
}

Json subject_json(const Subject& object) {
  Json stored = {{"name", object.name},
                 {"size_bytes", object.size_bytes},
                 {"offset_bytes", object.offset_bytes}};
  if (object.indexing.element_bytes != 0) {
    stored["element_bytes"] = object.indexing.element_bytes;
    stored["shape"] = object.indexing.shape;
    stored["strides"] = object.indexing.strides;
  }
  if (!object.allocated_at.empty()) stored["allocated_at"] = stack_json(object.allocated_at);
  if (!object.freed_at.empty()) stored["freed_at"] = stack_json(object.freed_at);
  return stored;
}

Subject subject_from(const Json& json) {
  using Extents = std::vector<std::int64_t>;
  return {json.at("name"),
          json.at("size_bytes"),
          json.at("offset_bytes"),
          stack_from(json, "allocated_at"),
          stack_from(json, "freed_at"),
          {json.value("element_bytes", 0U), json.value("shape", Extents{}),
           json.value("strides", Extents{})}};
}

Json related_json(const RelatedPlace& place) {
  Json stored = {{"label", place.label}, {"stack", stack_json(place.stack)}};
  if (!place.instruction.empty()) stored["instruction"] = place.instruction;
  if (place.threads) stored["threads"] = threads_json(*place.threads);
  if (!place.touches.empty()) stored["touches"] = touches_json(place.touches);
  if (!place.source_lines.empty()) stored["source_lines"] = place.source_lines;
  return stored;
}

RelatedPlace related_from(const Json& json) {
  return {json.at("label"),
          stack_from(json, "stack"),
          json.value("instruction", ""),
          threads_from(json),
          touches_from(json),
          json.value("source_lines", std::vector<std::string>{})};
}

template <class Enum>
Enum known(std::optional<Enum> value, const Json& json, const char* key) {
  if (!value) throw std::runtime_error(fmt::format("unknown {} {}", key, to_text(json.at(key))));
  return *value;
}

}  // namespace

void to_json(Json& json, const Finding& finding) {
  json = {{"kind", name_of(finding.kind)}};
  if (finding.space) json["space"] = ptx::name_of(*finding.space);
  json["severity"] = name_of(severity_of(finding.kind));
  json["message"] = finding.message;
  if (!finding.cure.empty()) json["cure"] = finding.cure;
  json["kernel"] = finding.kernel;
  if (!finding.instruction.empty()) json["instruction"] = finding.instruction;
  json["stack"] = stack_json(finding.stack);
  if (const auto& access = finding.access) {
    // As text, because many JSON readers round integers above 2^53.
    json["access"] = {{"direction", access->direction},
                      {"size_bytes", access->size_bytes},
                      {"address", fmt::format("{:#x}", access->address)}};
  }
  if (finding.object) json["object"] = subject_json(*finding.object);
  if (finding.threads) json["threads"] = threads_json(*finding.threads);
  if (!finding.touches.empty()) json["touches"] = touches_json(finding.touches);
  for (const RelatedPlace& place : finding.related) json["related"].push_back(related_json(place));
  if (!finding.launched_at.empty()) json["launched_at"] = stack_json(finding.launched_at);
  json["count"] = finding.count;
  if (!finding.consequences.empty()) json["consequences"] = finding.consequences;
}

void from_json(const Json& json, Finding& finding) {
  finding = {};
  finding.kind = known(kind_named(json.at("kind").get<std::string>()), json, "kind");
  if (json.contains("space")) {
    finding.space = known(ptx::space_named(json["space"].get<std::string>()), json, "space");
  }
  finding.message = json.value("message", "");
  finding.cure = json.value("cure", "");
  finding.kernel = json.value("kernel", "");
  finding.instruction = json.value("instruction", "");
  finding.stack = stack_from(json, "stack");
  if (json.contains("access")) {
    const Json& access = json["access"];
    const std::string address = access.value("address", "0");
    finding.access = {access.at("direction"), access.at("size_bytes"),
                      std::strtoull(address.c_str(), nullptr, 0)};
  }
  if (json.contains("object")) finding.object = subject_from(json["object"]);
  finding.threads = threads_from(json);
  finding.touches = touches_from(json);
  for (const Json& place : json.value("related", Json::array())) {
    finding.related.push_back(related_from(place));
  }
  finding.launched_at = stack_from(json, "launched_at");
  finding.count = json.value("count", std::uint64_t{1});
  finding.consequences = json.value("consequences", std::vector<std::string>{});
}

void to_json(Json& json, const Unchecked& unchecked) {
  json = {{"what", unchecked.what},
          {"reason", unchecked.reason},
          {"remedy", unchecked.remedy},
          {"count", unchecked.count}};
}

void from_json(const Json& json, Unchecked& unchecked) {
  unchecked = {json.at("what"), json.at("reason"), json.value("remedy", ""),
               json.value("count", std::uint64_t{1})};
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tilefuzz
