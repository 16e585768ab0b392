// A fault in the code under test, as data. src/report turns it into text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax/module.hpp"
#include "ptx/syntax/types.hpp"

namespace tilefuzz {

enum class Kind : std::uint8_t {
  OutOfBounds,
  Misaligned,
  UseAfterFree,
  BadTensorMap,
  UninitializedRead,
  Race,
  BarrierMisuse,
  Deadlock,
  WrongResult,
  Trap,
  ApiError,
  Timeout,
  ProgramFailure,
  Underaligned,
  Leak,
};

enum class Severity : std::uint8_t { Error, Warning };

std::vector<Kind> all_kinds();
// Those that are looked for unless the user lists others.
std::vector<Kind> default_kinds();
bool is_default(Kind kind);
std::string_view name_of(Kind kind);
std::string_view name_of(Severity severity);
std::optional<Kind> kind_named(std::string_view name);
Severity severity_of(Kind kind);
// Whether only a device that keeps the whole history of a launch can see this kind.
bool needs_history(Kind kind);

using Frame = ptx::SourceFrame;

struct Access {
  std::string direction;  // "read", "write" or "update"
  std::uint64_t size_bytes = 0;
  std::uint64_t address = 0;
};

// How an object is indexed, so that a report can say a[17, 64] and draw its rows.
struct Indexing {
  std::uint32_t element_bytes = 0;  // 0 where that is not known
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // in elements
};

// The object that an access was judged against.
struct Subject {
  std::string name;
  std::uint64_t size_bytes = 0;
  std::int64_t offset_bytes = 0;  // of the access, from the object's start
  std::vector<Frame> allocated_at;
  std::vector<Frame> freed_at;
  Indexing indexing;
};

// The threads at fault, within the first block that had any.
struct Threads {
  std::array<std::uint32_t, 3> block{};
  std::uint32_t warps = 0;  // bit i: warp i of that block
  ptx::LaneMask lanes = 0;  // over all those warps
};

// Bytes that some lanes of one warp touched, or would have touched, in one instruction.
struct Touch {
  ptx::LaneMask lanes = 0;
  std::int64_t offset_bytes = 0;  // from the start of the finding's object
  std::uint64_t size_bytes = 0;
  bool is_at_fault = false;

  bool operator==(const Touch&) const = default;
};

// A rectangle of a block's tensor memory. It may reach beyond the 128 lanes and 512 columns.
struct TensorCells {
  std::uint32_t first_lane = 0;
  std::uint32_t lanes = 0;
  std::uint32_t first_column = 0;
  std::uint32_t columns = 0;
};

// A block's tensor memory at the time of a fault.
struct TensorPicture {
  std::vector<TensorCells> allocated;
  std::vector<TensorCells> touched;  // by the finding's instruction
  std::vector<TensorCells> earlier;  // by the other access of a race
  std::vector<TensorCells> at_fault;
};

// Another instruction with a part in a fault, such as the other access of a race.
struct RelatedPlace {
  // Reads well before " at gemm.cu:88": "the earlier write", "used as an address".
  std::string label;
  std::vector<Frame> stack;
  std::string instruction;
  std::optional<Threads> threads;
  std::vector<Touch> touches;
  std::vector<std::string> source_lines;  // the text at each frame; a device leaves it empty
};

struct Finding {
  Kind kind = Kind::OutOfBounds;
  std::optional<ptx::Space> space;
  std::string kernel;        // readable; empty for a fault on the host
  std::string instruction;   // its spelling
  std::vector<Frame> stack;  // from the instruction outwards
  std::optional<Access> access;
  std::optional<Subject> object;
  std::optional<Threads> threads;
  std::vector<Frame> launched_at;  // the host stack of the launch, where it is known
  std::uint64_t count = 1;         // how often it occurred, over all threads
  // The rule that was broken and the value that broke it: "starts 0 bytes past the end of ...".
  std::string message;
  std::string cure;  // empty unless the cause is certain
  // Faults later in the same launch, which may only follow from this one: one line each.
  std::vector<std::string> consequences;
  std::vector<RelatedPlace> related;
  std::vector<Touch> touches;  // of the first warp at fault, the first time
  // No GPU is known to punish it, or sound libraries do it on purpose. It is then a warning,
  // whatever its kind.
  bool is_tolerated = false;
  std::optional<TensorPicture> tensor_memory;  // in place of `object` and `touches`
};

inline Severity severity_of(const Finding& finding) {
  return finding.is_tolerated ? Severity::Warning : severity_of(finding.kind);
}

inline bool is_error(const Finding& finding) { return severity_of(finding) == Severity::Error; }

// Equal for the same fault met again: the same kind in the same space at the same source lines,
// whatever the device, the template arguments or the folder that holds the source.
std::string identity_of(const Finding& finding);

// Something in scope that could not be checked.
struct Unchecked {
  // The causes that some decision depends on. The texts below are only for people.
  enum class Cause : std::uint8_t {
    Other,
    KernelNotRun,    // tilefuzz could not run it, so a program that then fails is not to blame
    Interruption,    // a signal ended the run
    DeletedResults,  // the program removed the journal's files
    NoCaseAccepted,  // by a target, in any of the runs that the report joins
    LeftToCpu,       // a GPU cannot check it, but the cpu device can
  };

  std::string what;
  std::string reason;
  std::string remedy;
  std::uint64_t count = 1;
  Cause cause = Cause::Other;
  std::string target;  // set only if the item is about the whole of one target
};

// `kernel` is its readable name.
Unchecked kernel_not_run(const std::string& kernel, const std::string& why, std::string remedy);
Unchecked unchecked_target(const std::string& target, std::string reason, std::string remedy = {});

// Add an item to a list, or add its count to the same item already there. True if it was new.
bool merge_into(std::vector<Finding>& findings, Finding finding);
bool merge_into(std::vector<Unchecked>& unchecked, Unchecked item);

}  // namespace tilefuzz
