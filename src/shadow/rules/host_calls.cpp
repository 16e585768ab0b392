#include "shadow/rules/host_calls.hpp"

#include <fmt/core.h>

#include <limits>
#include <string>
#include <utility>

#include "shadow/rules/place.hpp"

namespace tilefuzz::shadow {
namespace {

// Both devices keep at least this much unused on either side of an object.
constexpr std::int64_t kBesideBytes = 256;

Finding host_finding(Kind kind, std::string_view call, std::string message) {
  Finding finding;
  finding.kind = kind;
  finding.instruction = call;
  finding.stack = HostStack::capture().frames();
  finding.message = std::move(message);
  return finding;
}

Finding object_finding(Kind kind, std::string_view call, const Object& object,
                       std::uint64_t address, std::string message) {
  Finding finding = host_finding(kind, call, std::move(message));
  if (kind != Kind::ApiError) finding.space = object.space;
  finding.object = subject_of(object, address);
  return finding;
}

// From the first byte to the last. It saturates, so that a negative size never looks small.
std::uint64_t span_bytes(const HostAccess& access) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const __uint128_t span = __uint128_t{access.slices - 1} * access.slice_pitch_bytes +
                           __uint128_t{access.rows - 1} * access.row_pitch_bytes + access.row_bytes;
  return span < kLargest ? static_cast<std::uint64_t>(span) : kLargest;
}

}  // namespace

std::optional<Finding> judge_host_access(std::string_view call, const HostAccess& access,
                                         const Object& object) {
  if (access.row_bytes == 0 || access.rows == 0 || access.slices == 0) return std::nullopt;
  const std::uint64_t size_bytes = span_bytes(access);
  Bounds whole = object.bounds;
  whole.pitch_count = 0;
  if (!object.freed && contains(whole, access.address, size_bytes, !access.is_write)) {
    return std::nullopt;
  }

  const std::string_view side = access.is_write ? "destination" : "source";
  const std::string place = object.freed
                                ? "was freed: it lies " + place_inside(object, access.address)
                                : place_outside(object, access.address, size_bytes);
  Finding finding = object_finding(object.freed ? Kind::UseAfterFree : Kind::OutOfBounds, call,
                                   object, access.address, fmt::format("the {} {}", side, place));
  finding.access = Access{.direction = access.is_write ? "write" : "read",
                          .size_bytes = size_bytes,
                          .address = access.address};
  return finding;
}

std::optional<Finding> judge_host_access(std::string_view call, const HostAccess& access,
                                         const ObjectTable& objects) {
  const Object* object = object_around(access.address, objects);
  if (object == nullptr) return std::nullopt;
  return judge_host_access(call, access, *object);
}

const Object* object_around(std::uint64_t address, const ObjectTable& objects) {
  const Object* object = objects.nearest(address);
  if (object == nullptr) return nullptr;
  const std::int64_t offset = offset_in(*object, address);
  const auto size_bytes = static_cast<std::int64_t>(object->bounds.size_bytes);
  return offset < -kBesideBytes || offset >= size_bytes + kBesideBytes ? nullptr : object;
}

std::optional<Finding> judge_free(std::string_view call, std::uint64_t address,
                                  const ObjectTable& objects) {
  if (address == 0) return std::nullopt;
  const Object* object = objects.find(address);
  if (object == nullptr) return refused_call(call, "the address is not that of any allocation");
  if (object->freed) {
    return object_finding(Kind::UseAfterFree, call, *object, address,
                          name_and_size(*object) + " is freed for the second time");
  }
  if (object->kind == ObjectKind::Allocation && object->bounds.base == address) return std::nullopt;
  return object_finding(Kind::ApiError, call, *object, address,
                        "only the start of an allocation can be freed, and the address is " +
                            place_inside(*object, address));
}

Finding refused_call(std::string_view call, std::string_view reason) {
  return host_finding(Kind::ApiError, call, std::string(reason));
}

}  // namespace tilefuzz::shadow
