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
  if (const auto& object = finding.object) {
    Json& stored = json["object"];
    stored = {{"name", object->name},
              {"size_bytes", object->size_bytes},
              {"offset_bytes", object->offset_bytes}};
    if (!object->allocated_at.empty()) stored["allocated_at"] = stack_json(object->allocated_at);
    if (!object->freed_at.empty()) stored["freed_at"] = stack_json(object->freed_at);
  }
  if (const auto& threads = finding.threads) {
    json["threads"] = {{"block", threads->block},
                       {"warps", members_of(threads->warps)},
                       {"lanes", members_of(threads->lanes)}};
  }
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
  if (json.contains("object")) {
    const Json& object = json["object"];
    finding.object = {object.at("name"), object.at("size_bytes"), object.at("offset_bytes"),
                      stack_from(object, "allocated_at"), stack_from(object, "freed_at")};
  }
  if (json.contains("threads")) {
    const Json& threads = json["threads"];
    finding.threads = {threads.at("block"), mask_of(threads.at("warps")),
                       mask_of(threads.at("lanes"))};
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
