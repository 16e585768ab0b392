#include "report/kind_guide.hpp"

namespace tilefuzz::report {

KindGuide guide_to(Kind kind) {
  switch (kind) {
    case Kind::OutOfBounds:
      return {"An access leaves the object that its address came from.",
              "Check the masks at ragged edges, the strides, and the size of the tile."};
    case Kind::Misaligned:
      return {"An address, a size or a coordinate is not the multiple that its instruction needs.",
              "Align the object, or choose a narrower access where an offset or a pitch is odd."};
    case Kind::UseAfterFree:
      return {"An access reaches memory that was freed.",
              "Free the memory only after the last work that uses it, in stream order."};
    case Kind::BadTensorMap:
      return {
          "A tensor map lies in the wrong memory, is not encoded, or has the wrong rank; or a "
          "descriptor of tcgen05 is invalid.",
          "Pass a map as a const __grid_constant__ parameter, and match the copy's rank. In a "
          "descriptor, correct the field that is named."};
    case Kind::UninitializedRead:
      return {"A value that nothing wrote reaches a branch, an address or the output.",
              "Write the memory first, or mask the value away before it is used."};
    case Kind::Race:
      return {"Two accesses overlap, one of them writes, and nothing orders them.",
              "Put a barrier, a wait or a fence between the two."};
    case Kind::BarrierMisuse:
      return {
          "A barrier, an mbarrier, a warp collective or the allocation of tensor memory is used "
          "against its rules.",
          "Have every thread that it counts or names arrive at it, once. Allocate tensor memory "
          "largest first, and before the permit is given up."};
    case Kind::Deadlock:
      return {"Threads wait for something that can never happen.",
              "Compare the arrivals and bytes that are expected with those that come."};
    case Kind::WrongResult:
      return {"An output differs from its reference or was left unwritten, or an input changed.",
              "Compare the smallest failing case with the nearest one that passes."};
    case Kind::Trap:
      return {
          "A kernel executed a trap, failed an assertion, or gave a count of tensor memory columns "
          "that is not allowed.",
          "If the case breaks a stated precondition, reject it in the harness."};
    case Kind::ApiError:
      return {"CUDA refused a call or a launch.", "Keep it within the limit that is named."};
    case Kind::Timeout:
      return {"A kernel or a harness did not finish in time.",
              "Look for a loop that cannot end, or raise the limit if the case is merely large."};
    case Kind::ProgramFailure:
      return {"The program or the harness crashed, or exited with an error.",
              "Run it in a debugger: the fault is on the host."};
    case Kind::Underaligned:
      return {"An access is aligned only by luck of where its object was placed.",
              "Declare the object with the alignment that the access needs."};
    case Kind::Leak:
      return {"Device memory is never freed, or a block exits while it owns tensor memory.",
              "Free device memory before the program ends, resets the device or destroys the "
              "context, and tensor memory on every way out of the kernel."};
  }
  return {};
}

}  // namespace tilefuzz::report
