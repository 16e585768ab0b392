#include "gpu/instrument/codegen/instruction_guard.hpp"

#include <optional>
#include <utility>

#include "ptx/isa/opcodes.hpp"

namespace tilefuzz::gpu {
namespace {

using ptx::Footprint;
using ptx::Instruction;
using ptx::Operand;
using ptx::Shape;

void zero_results(Code& code, const Instruction& instruction) {
  for (const ptx::RegisterId id : ptx::written_registers(instruction)) {
    const Operand result = register_operand(id);
    const int bits = code.bits_of(result);
    if (code.function().registers[id].type == ptx::Type::Pred) {
      code.add("setp.ne.b32", {result, integer(0), integer(0)});
    } else if (bits == 128) {
      const Operand zero = code.named("zero", ptx::Type::B64);
      code.add("mov.b64", {zero, integer(0)});
      code.add("mov.b128", {result, vector({zero, zero})});
    } else if (bits == 8) {
      code.add("cvt.u8.u16", {result, integer(0)});
    } else {
      code.add(sized("mov.b", bits), {result, integer(0)});
    }
  }
}

class InstructionGuard {
 public:
  InstructionGuard(Code& code, CheckCode& checks, const Instruction& instruction,
                   const std::vector<Footprint>& footprints, const std::vector<Access>& accesses)
      : code_(code),
        checks_(checks),
        instruction_(instruction),
        footprints_(footprints),
        accesses_(accesses),
        done_(code.fresh_label("done")) {}

  void write() {
    Instruction checked = instruction_;
    if (const auto guard = std::exchange(checked.guard, {})) code_.branch(done_, inverted(*guard));
    for (const Access& access : accesses_) {
      checks_.branch_if_refused(access, refusal_of(*access.footprint));
    }
    code_.add(std::move(checked));
    if (substitute_) write_substitute(*substitute_);
    if (stop_) write_stop(*stop_);
    code_.place(done_);
  }

 private:
  bool signals_mbarrier() const { return footprints_.front().is_mbarrier; }
  bool is_small_copy() const {
    return ptx::effects_of(instruction_).async == ptx::AsyncWork::SmallCopy;
  }

  ptx::LabelId label(std::optional<ptx::LabelId>& slot, std::string_view name) {
    if (!slot) slot = code_.fresh_label(name);
    return *slot;
  }

  // A refused access to an mbarrier stops the launch, because the barrier's waiters would never
  // wake. So does a refused try_cancel or tcgen05.alloc, whose reply the kernel needs.
  ptx::LabelId refusal_of(const Footprint& footprint) {
    const bool has_reply = ptx::cancels_cluster(instruction_) ||
                           ptx::category_of(instruction_) == ptx::Category::TensorMemory;
    if (footprint.is_mbarrier || has_reply) return label(stop_, "stop");
    const bool loses_source = is_small_copy() && footprint.direction == ptx::Direction::Read;
    if (signals_mbarrier() || loses_source || !ptx::written_registers(instruction_).empty()) {
      return label(substitute_, "refused");
    }
    return done_;
  }

  void write_substitute(ptx::LabelId refused) {
    code_.branch(done_);
    code_.place(refused);
    if (signals_mbarrier()) {
      credit_barrier();
    } else if (is_small_copy()) {
      zero_destination();
    } else {
      zero_results(code_, instruction_);
    }
  }

  void write_stop(ptx::LabelId stop) {
    code_.branch(done_);
    code_.place(stop);
    // The call never returns. An `exit` here would make ptxas serialize any wgmma in flight.
    code_.call("stop", {}, {});
  }

  // What a cp.async with a source size of 0 does. Its destination is judged before its source.
  void zero_destination() {
    const Footprint& destination = footprints_.front();
    const std::uint32_t words = destination.size_bytes / 4;
    const Operand& place = instruction_.operands[destination.operand];
    if (words == 1) {
      code_.add("st.shared.b32", {place, integer(0)});
    } else {
      code_.add(sized("st.shared.v", static_cast<int>(words)) + ".b32",
                {place, vector(Operands(words, integer(0)))});
    }
  }

  Operand signalled_bytes() {
    const Footprint& data = footprints_.back();
    if (data.size_operand) return instruction_.operands[*data.size_operand];
    if (data.shape == Shape::Bytes) return integer(data.size_bytes);
    Operand bytes = code_.named("box_bytes", ptx::Type::B32);
    code_.call("box_bytes", {bytes}, {checks_.map()});
    return bytes;
  }

  // The mbarrier is checked before the data, so its address is known to be valid here.
  void credit_barrier() {
    const Footprint& barrier = footprints_.front();
    const Operand bytes = signalled_bytes();
    const Operand mask = instruction_.has("multicast::cluster")
                             ? code_.resized(instruction_.operands[barrier.operand + 1], 32, "mask")
                             : integer(0);
    Operand address =
        checks_.load_address(instruction_.operands[barrier.operand], barrier, barrier.space);
    if (barrier.space == ptx::Space::Generic) {
      const Operand generic = std::exchange(address, code_.named("barrier", ptx::Type::B64));
      code_.add("cvta.to.shared::cluster.u64", {address, generic});
    }
    code_.call(
        "credit_bytes", {},
        {code_.resized(address, 32, "address"), bytes, mask, integer(barrier.is_of_pair ? 1 : 0)});
  }

  Code& code_;
  CheckCode& checks_;
  const Instruction& instruction_;
  const std::vector<Footprint>& footprints_;
  const std::vector<Access>& accesses_;
  ptx::LabelId done_;
  std::optional<ptx::LabelId> substitute_;
  std::optional<ptx::LabelId> stop_;
};

}  // namespace

void write_checked(Code& code, CheckCode& checks, const Instruction& instruction,
                   const std::vector<Footprint>& footprints, const std::vector<Access>& accesses) {
  InstructionGuard(code, checks, instruction, footprints, accesses).write();
}

}  // namespace tilefuzz::gpu
