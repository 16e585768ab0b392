// The functions that guards call when their inline test cannot pass an access. nvcc compiles this
// file to PTX, and link_runtime copies into each module what that module calls.
#include <cstdint>

#include "gpu/instrument/runtime/lane_record.cuh"
#include "gpu/instrument/runtime/lookup.cuh"
#include "gpu/instrument/runtime/record.cuh"
#include "gpu/instrument/runtime/waiting.cuh"
#include "shadow/coverage.hpp"
#include "shadow/fault.hpp"

namespace tilefuzz::gpu {
namespace {

using shadow::Rule;

constexpr Cause kNoFault = 0xffffffff;

__device__ Cause broke(Rule rule) { return static_cast<Cause>(rule); }

// The object that an address was derived from, as a guard passes it.
struct Origin {
  ObjectId object;
  std::uint64_t base;  // in the guard's space; of a kTableObject, a FoundObject::entry
  std::uint64_t size_bytes;
};

// `lines` runs of `size_bytes`, `stride_bytes` apart.
struct Access {
  std::uint64_t address;  // generic
  std::uint64_t size_bytes;
  std::uint64_t stride_bytes;
  std::uint32_t lines;
};

__device__ std::uint64_t span_bytes(const Access& access) {
  return (access.lines - 1) * access.stride_bytes + access.size_bytes;
}

__device__ bool is_bounded(const Target& target) {
  return target.entry == nullptr && tilefuzz_objects[target.object].space == Space::Generic;
}

__device__ bool holds(const Target& target, std::uint64_t address, std::uint64_t size_bytes,
                      bool is_read) {
  if (target.entry != nullptr) {
    return shadow::contains(target.entry->bounds, address, size_bytes, is_read);
  }
  return target.object != kNoObject &&
         shadow::contains({target.base, target.size_bytes}, address, size_bytes, is_read);
}

__device__ Target find_target(const SiteRule& rule, const Access& access, Space window,
                              const Origin& origin, ScopeLink scope) {
  Target target;
  if (origin.object == kTableObject && origin.base > kSeveralEntries) {
    target = target_of(*at<ObjectEntry>(origin.base));
  } else if (origin.object != kTableObject && origin.object != kNoObject) {
    target = {origin.object, nullptr, to_generic(rule, origin.base), origin.size_bytes};
  }
  target.distance = 0;
  target.has_origin = true;
  // A `bounded` range may itself overrun the object that it lies in.
  const std::uint64_t first = access.address + rule.first_used_byte;
  if (target.object == kNoObject ||
      (is_bounded(target) && holds(target, first, span_bytes(access), rule.is_read))) {
    return nearest_object(first, window, scope);
  }
  return target;
}

// A generic address is in the space of its object. Only that tells a constant or a parameter from
// other memory in the global window.
__device__ Space space_of(const SiteRule& rule, Space window, const Target& target) {
  if (rule.space != Space::Generic) return rule.space;
  if (target.distance != 0) return window;
  const Space declared =
      target.entry != nullptr ? Space::Global : tilefuzz_objects[target.object].space;
  return declared == Space::Generic ? window_of(target.base) : declared;
}

__device__ std::uint32_t declared_alignment(const Target& target) {
  if (target.entry != nullptr) return target.entry->declared_alignment;
  return target.object == kNoObject ? 0 : tilefuzz_objects[target.object].declared_alignment;
}

__device__ bool is_use_after_free(const Target& target) {
  return target.entry != nullptr && target.distance == 0 && is_freed(*target.entry);
}

__device__ AccessDetails details_of(Space space, std::uint64_t address, std::uint64_t size_bytes,
                                    const Target& target) {
  return {.address = within_window(space, address),
          .size_bytes = size_bytes,
          .object_base = within_window(space, target.base),
          .object_size_bytes = target.size_bytes,
          .object = target.object,
          .space = space,
          .has_origin = target.has_origin};
}

// The value that the two size rules judge.
__device__ std::uint64_t variable_size(const SiteRule& rule, const Access& access) {
  return rule.lines != 0 ? access.stride_bytes : access.size_bytes;
}

// The rules that hold wherever the access lands.
__device__ Cause judge_form(const SiteRule& rule, const Access& access, Space space) {
  if ((rule.allowed_spaces >> static_cast<unsigned>(space) & 1) == 0) {
    return broke(Rule::AllowedSpace);
  }
  if (rule.has_size_operand || rule.lines != 0) {
    const std::uint64_t size = variable_size(rule, access);
    if ((size & (rule.size_multiple - 1)) != 0) return broke(Rule::SizeMultiple);
    const bool too_long = rule.size_bytes != 0 && size > rule.size_bytes;
    if (rule.lines != 0 ? size < rule.size_bytes : too_long) return broke(Rule::SizeLimit);
  }
  return (access.address & (rule.alignment - 1)) != 0 ? broke(Rule::Alignment) : kNoFault;
}

// Narrows `access` to the bytes at fault, or else to its last line.
__device__ Cause judge_place(const SiteRule& rule, Access& access, const Target& target) {
  if (is_use_after_free(target)) return broke(Rule::Liveness);
  const std::uint64_t start = access.address;
#pragma unroll 1
  for (std::uint32_t line = 0; line < access.lines; ++line) {
    access.address = start + line * access.stride_bytes;
    if (holds(target, access.address + rule.first_used_byte, access.size_bytes, rule.is_read)) {
      continue;
    }
    access.address += rule.first_used_byte;
    return broke(Rule::Bounds);
  }
  const std::uint32_t declared = declared_alignment(target);
  const bool by_luck = declared != 0 && declared < rule.alignment;
  if (!by_luck && (start & (rule.advised_alignment - 1)) == 0) return kNoFault;
  access = {start, span_bytes(access), 0, 1};
  return broke(Rule::DeclaredAlignment);
}

__device__ void note_access(const SiteRule& rule, std::uint64_t address, std::uint64_t size_bytes,
                            const Target& target) {
  if (rule.coverage_word == kNoCoverage) return;
  const std::uint64_t end = target.base + target.size_bytes;
  const std::uint64_t reach = address + size_bytes;
  note_features(rule.coverage_word, shadow::feature_bits(address, end > reach ? end - reach : 0));
}

// Whether the access may go ahead. `address` is in the guard's space.
__device__ __noinline__ bool judge(SiteId site, std::uint64_t address, std::uint64_t size_bytes,
                                   std::uint64_t stride_bytes, Origin origin, const MapEntry* map,
                                   ScopeLink scope) {
  const SiteRule& rule = tilefuzz_sites[site];
  if (size_bytes == 0) return true;
  Access access{to_generic(rule, address), size_bytes, stride_bytes,
                rule.lines != 0 ? rule.lines : 1U};
  const Space window = window_of(rule, access.address);
  const Target target = find_target(rule, access, window, origin, scope);
  const Space space = space_of(rule, window, target);

  const std::uint64_t start = access.address;
  Cause cause = judge_form(rule, access, space);
  if (cause == kNoFault) {
    if (!rule.check_bounds) return true;
    if (target.distance != 0 && is_unlisted_memory(access.address, window, target)) return true;
    cause = judge_place(rule, access, target);
  }
  const ptx::LaneMask here = __activemask();
  const bool any_at_fault = __any_sync(here, cause != kNoFault) != 0;
  if (cause == kNoFault) note_access(rule, access.address, size_bytes, target);
  if (!any_at_fault) return true;

  const bool is_warning = cause == broke(Rule::DeclaredAlignment);
  const Claim claimed = cause == kNoFault ? Claim{} : claim(site, cause, scope);
  record_lanes(here, claimed.record, site, within_window(space, start), size_bytes);
  if (claimed.record != nullptr) {
    const bool of_size = cause == broke(Rule::SizeMultiple) || cause == broke(Rule::SizeLimit);
    const std::uint64_t shown = of_size ? variable_size(rule, access) : access.size_bytes;
    claimed.record->access = details_of(space, access.address, shown, target);
    claimed.record->lane_accesses.line_stride_bytes = stride_bytes;
    if (map != nullptr) claimed.record->map_key = map->key;
    commit(claimed, !is_warning);
  }
  return cause == kNoFault || is_warning;
}

// A base that was biased on the host may come back in range.
__device__ Target target_of_box(const SiteRule& rule, const shadow::TensorMap& map,
                                const std::int32_t* coordinates) {
  Target target = nearest_object(map.base, Space::Global, kNoScope);
  target.has_origin = target.distance == 0;
  if (target.has_origin) return target;
  return nearest_object(shadow::clip_box(map, coordinates, !rule.is_read).first_row, Space::Global,
                        kNoScope);
}

__device__ Cause judge_box(const SiteRule& rule, const shadow::TensorMap& map,
                           const std::int32_t* coordinates, const Target& target,
                           shadow::BoxVerdict& verdict) {
  const bool unlisted = target.distance != 0 && is_unlisted_memory(map.base, Space::Global, target);
  const shadow::Bounds named{target.base, target.size_bytes};
  verdict = unlisted ? shadow::judge_coordinates(map, coordinates, !rule.is_read)
                     : shadow::judge_box(map, coordinates, !rule.is_read,
                                         target.entry != nullptr ? target.entry->bounds : named);
  if (verdict.problem == shadow::BoxVerdict::MisalignedStart) return broke(Rule::BoxAlignment);
  if (verdict.problem == shadow::BoxVerdict::NegativeStoreCoordinate) {
    return broke(Rule::StoreCoordinate);
  }
  if (!rule.check_bounds || verdict.size_bytes == 0) return kNoFault;
  if (is_use_after_free(target)) return broke(Rule::Liveness);
  return verdict.problem == shadow::BoxVerdict::OutOfBounds ? broke(Rule::Bounds) : kNoFault;
}

// From a map's base to the last byte that any copy can touch. It saturates.
__device__ std::uint64_t tensor_bytes(const shadow::TensorMap& map, bool is_store) {
  std::uint64_t size_bytes = map.dimensions[0] * map.strides_bytes[0];
  if (is_store)
    size_bytes = (size_bytes + shadow::kBoxUnitBytes - 1) & ~(shadow::kBoxUnitBytes - 1);
#pragma unroll 1
  for (std::uint32_t d = 1; d < map.rank; ++d) {
    const std::uint64_t steps = map.dimensions[d] - 1;
    const std::uint64_t reach_bytes = steps * map.strides_bytes[d];
    if (__umul64hi(steps, map.strides_bytes[d]) != 0 || reach_bytes >> 60 != 0) return kFarthest;
    size_bytes += reach_bytes;
  }
  return size_bytes;
}

__device__ void copy_text(char* copy, const char* text) {
  std::uint32_t length = 0;
#pragma unroll 1
  for (; length + 1 < kMaxTextBytes && text[length] != 0; ++length) copy[length] = text[length];
  copy[length] = 0;
}

}  // namespace

// Each check takes a site first and its function's ScopeLink last. It records what is wrong, and
// returns 0 if the instruction must not run.
extern "C" {

// Looks up one word of a root. `earlier` is the entry that the root's other words gave.
__device__ FoundObject tilefuzz_find_object(std::uint64_t word, std::uint64_t earlier) {
  std::uint64_t found = earlier;
  if (const std::uint32_t count = objects_up_to(word); count != 0) {
    const ObjectEntry& entry = table_objects()[count - 1];
    if (word - entry.bounds.base <= entry.bounds.size_bytes) {
      found = earlier == kNoEntry ? reinterpret_cast<std::uint64_t>(&entry) : kSeveralEntries;
    }
  }
  if (found <= kSeveralEntries) return {found, 0, 0};
  const ObjectEntry& entry = *at<ObjectEntry>(found);
  return {found, entry.bounds.base + entry.bounds.size_bytes,
          has_plain_bytes(entry) ? entry.bounds.size_bytes : 0};
}

// How much of a `bounded` range a guard may pass by itself: all of it, or nothing.
__device__ std::uint64_t tilefuzz_plain_bytes(std::uint64_t base, std::uint64_t size_bytes,
                                              ScopeLink scope) {
  const Target target = nearest_object(base, window_of(base), scope);
  const bool is_plain = target.entry == nullptr || has_plain_bytes(*target.entry);
  return is_plain && holds(target, base, size_bytes, /*is_read=*/false) ? size_bytes : 0;
}

__device__ std::uint32_t tilefuzz_check_bytes(SiteId site, std::uint64_t address,
                                              std::uint32_t size_bytes, ObjectId object,
                                              std::uint64_t base, std::uint64_t object_bytes,
                                              ScopeLink scope) {
  return judge(site, address, size_bytes, 0, {object, base, object_bytes}, nullptr, scope);
}

// For the word around a narrower element. Where the element is out of bounds, the word is at fault.
__device__ std::uint32_t tilefuzz_check_element(SiteId site, std::uint64_t address,
                                                std::uint32_t offset_bytes, ObjectId object,
                                                std::uint64_t base, std::uint64_t object_bytes,
                                                ScopeLink scope) {
  const SiteRule& rule = tilefuzz_sites[site];
  const Origin origin{object, base, object_bytes};
  const Access word{to_generic(rule, address), rule.size_bytes, 0, 1};
  const Access element{word.address + offset_bytes, 1, 0, 1};
  const Space window = window_of(rule, word.address);
  const Target target = find_target(rule, element, window, origin, scope);
  const bool overhangs = holds(target, element.address, 1, rule.is_read) &&
                         !holds(target, word.address, word.size_bytes, rule.is_read);
  if (overhangs && !is_use_after_free(target) &&
      judge_form(rule, word, space_of(rule, window, target)) == kNoFault) {
    return 1;
  }
  return judge(site, address, word.size_bytes, 0, origin, nullptr, scope);
}

__device__ std::uint32_t tilefuzz_check_lines(SiteId site, std::uint64_t address,
                                              std::uint32_t stride_elements, ObjectId object,
                                              std::uint64_t base, std::uint64_t object_bytes,
                                              ScopeLink scope) {
  const SiteRule& rule = tilefuzz_sites[site];
  const std::uint64_t stride_bytes = std::uint64_t{stride_elements} * rule.element_bits / 8;
  return judge(site, address, rule.size_bytes, stride_bytes, {object, base, object_bytes}, nullptr,
               scope);
}

__device__ std::uint32_t tilefuzz_check_descriptor(SiteId site, std::uint64_t descriptor,
                                                   ObjectId object, std::uint64_t base,
                                                   std::uint64_t object_bytes, ScopeLink scope) {
  const ptx::SharedRange range = ptx::operand_range(descriptor, tilefuzz_sites[site].matrix);
  return judge(site, range.begin, range.end - range.begin, 0, {object, base, object_bytes}, nullptr,
               scope);
}

// Returns the map's MapEntry, kOpaqueMap or kRefusedMap.
__device__ std::uint64_t tilefuzz_check_map(SiteId site, std::uint64_t address, ObjectId object,
                                            std::uint64_t base, std::uint64_t object_bytes,
                                            ScopeLink scope) {
  const SiteRule& rule = tilefuzz_sites[site];
  const Origin origin{object, base, object_bytes};
  if (!judge(site, address, shadow::kTensorMapBytes, 0, origin, nullptr, scope)) return kRefusedMap;
  // Only a copy names a rank; anything else may be preparing the map.
  if (rule.tensor_rank == 0) return kOpaqueMap;

  const std::uint64_t generic = to_generic(rule, address);
  const MapEntry* entry = find_map(generic);
  if (entry == nullptr ? snapshot().allow_unknown_maps != 0 : entry->map.rank == 0)
    return kOpaqueMap;
  if (entry != nullptr && entry->map.rank == rule.tensor_rank) {
    return reinterpret_cast<std::uint64_t>(entry);
  }

  const Claim claimed =
      claim(site, broke(entry == nullptr ? Rule::MapEncoded : Rule::MapRank), scope);
  if (claimed.record != nullptr) {
    const Target target =
        find_target(rule, {generic, shadow::kTensorMapBytes, 0, 1}, Space::Global, origin, scope);
    const Space space = space_of(rule, Space::Global, target);
    claimed.record->access = details_of(space, generic, shadow::kTensorMapBytes, target);
    if (entry != nullptr) claimed.record->map_key = entry->key;
    commit(claimed);
  }
  return kRefusedMap;
}

__device__ std::uint32_t tilefuzz_check_shared_box(SiteId site, std::uint64_t address,
                                                   std::uint64_t map, ObjectId object,
                                                   std::uint64_t base, std::uint64_t object_bytes,
                                                   ScopeLink scope) {
  const MapEntry* entry = map == kOpaqueMap ? nullptr : at<MapEntry>(map);
  const std::uint64_t size_bytes = entry == nullptr ? 1 : shadow::shared_bytes(entry->map);
  return judge(site, address, size_bytes, 0, {object, base, object_bytes}, entry, scope);
}

__device__ std::uint32_t tilefuzz_check_global_box(SiteId site, std::uint64_t map, std::int32_t x0,
                                                   std::int32_t x1, std::int32_t x2,
                                                   std::int32_t x3, std::int32_t x4,
                                                   ScopeLink scope) {
  if (map == kOpaqueMap) return 1;
  const SiteRule& rule = tilefuzz_sites[site];
  const MapEntry& entry = *at<MapEntry>(map);
  const std::int32_t coordinates[shadow::kMaxTensorRank] = {x0, x1, x2, x3, x4};
  const Target target = target_of_box(rule, entry.map, coordinates);

  shadow::BoxVerdict verdict;
  const Cause cause = judge_box(rule, entry.map, coordinates, target, verdict);
  if (cause == kNoFault) {
    if (verdict.size_bytes != 0) note_access(rule, verdict.address, verdict.size_bytes, target);
    return 1;
  }
  const Claim claimed = claim(site, cause, scope);
  if (claimed.record != nullptr) {
    claimed.record->access = details_of(Space::Global, verdict.address, verdict.size_bytes, target);
    claimed.record->map_key = entry.key;
    for (int d = 0; d < shadow::kMaxTensorRank; ++d)
      claimed.record->coordinates[d] = coordinates[d];
    commit(claimed);
  }
  return 0;
}

// See kPlainBoxMaskShift. `site` is the copy's global side.
__device__ std::uint32_t tilefuzz_plain_box(SiteId site, std::uint64_t map_address,
                                            std::uint32_t rank) {
  constexpr std::uint32_t kLargestBoxBytes = 1U << 20;
  const MapEntry* entry = find_map(map_address);
  if (entry == nullptr || entry->map.rank != rank) return 0;
  const shadow::TensorMap& map = entry->map;
  const bool is_read = tilefuzz_sites[site].is_read;
  Target target;
  search_table(target, map.base);
  const std::uint32_t shared_bytes = shadow::shared_bytes(map);
  const auto element_bytes = static_cast<std::uint32_t>(map.strides_bytes[0]);
  const bool is_plain = target.distance == 0 && has_plain_bytes(*target.entry) &&
                        element_bytes != 0 && shared_bytes <= kLargestBoxBytes &&
                        holds(target, map.base, tensor_bytes(map, !is_read), is_read);
  const std::uint32_t mask = (shadow::kBoxUnitBytes - 1) >> (__ffs(element_bytes) - 1);
  return is_plain ? mask << kPlainBoxMaskShift | shared_bytes : 0;
}

__device__ void tilefuzz_stop() { stop_launch(); }

__device__ void tilefuzz_trap(SiteId site, ScopeLink scope) {
  record_and_stop(site, kTrapped, scope);
}

// Takes the arguments of __assertfail.
__device__ void tilefuzz_fail_assertion(SiteId site, const char* condition, const char* file,
                                        std::uint32_t line, const char* /*function*/,
                                        std::uint64_t /*char_bytes*/, ScopeLink scope) {
  const Claim claimed = claim(site, kAssertFailed, scope);
  if (claimed.record != nullptr) {
    Assertion& assertion = claimed.record->assertion;
    copy_text(assertion.condition, condition);
    copy_text(assertion.file, file);
    assertion.line = line;
    commit(claimed);
  }
  stop_launch();
}

// Exits the thread if its launch is to stop.
__device__ void tilefuzz_poll(SiteId site, ScopeLink scope) { poll_while_working(site, scope); }

// The same, or if the wait is stuck. Takes and returns when it began, with 0 for "just now".
__device__ std::uint64_t tilefuzz_poll_wait(SiteId site, Cause stuck, std::uint64_t since_ns,
                                            std::uint64_t mbarrier, ScopeLink scope) {
  if (since_ns == 0) return now_ns();
  poll_while_waiting(site, stuck, since_ns, mbarrier, scope);
  return since_ns;
}

// Returns the word to clear after the barrier.
__device__ ptx::LaneMask* tilefuzz_mark_barrier(SiteId site, std::uint32_t id,
                                                std::uint32_t threads, ScopeLink scope) {
  return &mark_barrier(site, id, threads, scope).lanes;
}

#if __CUDA_ARCH__ >= 900
// Pays the bytes that a refused copy owes to its mbarrier: in each block of a multicast `mask`, or
// with a mask of 0 where the barrier lies.
__device__ void tilefuzz_credit_bytes(std::uint32_t barrier, std::uint32_t bytes,
                                      std::uint32_t mask) {
  constexpr std::uint32_t kMaxPendingBytes = (1U << 20) - 1;
  if (bytes > kMaxPendingBytes || (mask >> __clusterSizeInBlocks()) != 0) stop_launch();
  do {
    const std::uint32_t target =
        mask == 0 ? barrier : in_block(barrier, __ffs(static_cast<int>(mask)) - 1);
    asm volatile("mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%0], %1;"
                 :
                 : "r"(target), "r"(bytes)
                 : "memory");
    mask &= mask - 1;
  } while (mask != 0);
}

// What a tensor copy owes. Without a known map, that is more than any mbarrier can be paid.
__device__ std::uint32_t tilefuzz_box_bytes(std::uint64_t map) {
  return map <= kOpaqueMap ? ~0U : shadow::box_bytes(at<MapEntry>(map)->map);
}
#endif

}  // extern "C"
}  // namespace tilefuzz::gpu
