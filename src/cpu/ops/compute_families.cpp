#include "cpu/ops/compute_families.hpp"

namespace tilefuzz::cpu {
namespace ops {
namespace {

// These opcodes are shared by several families, which the type and the modifiers tell apart.
Handler decode_arithmetic(Form& form) {
  const Type type = form.take_type();
  const ptx::Instruction& instruction = form.decoder().instruction();
  if (instruction.has("approx") || instruction.has("full")) return decode_approximate(form, type);
  if (type == Type::F32 || type == Type::F32x2 || type == Type::F64)
    return decode_float(form, type);
  if (ptx::is_float(type)) return decode_half(form, type);
  if (instruction.has("cc") || form.is("addc") || form.is("subc") || form.is("madc")) {
    return decode_carry(form, type);
  }
  return decode_integer(form, type);
}

template <Handler (*Family)(Form&)>
void add(InstructionSet& set, std::initializer_list<const char*> opcodes) {
  for (const char* opcode : opcodes) {
    set[opcode] = [](Decoder& decoder) {
      Form form(decoder);
      const Handler handler = Family(form);
      if (handler != nullptr) form.finish();
      return handler;
    };
  }
}

void add_families(InstructionSet& set) {
  add<decode_move>(set, {"mov"});
  add<decode_arithmetic>(set, {"add", "sub", "mul", "mad", "div", "abs", "neg", "min", "max"});
  add<decode_arithmetic>(set, {"rem", "mul24", "mad24", "sad", "dp4a", "dp2a"});
  add<decode_arithmetic>(set, {"addc", "subc", "madc"});
  add<decode_arithmetic>(set, {"fma", "rcp", "sqrt", "copysign", "testp"});
  add<decode_arithmetic>(set, {"rsqrt", "sin", "cos", "lg2", "ex2", "tanh"});
  add<decode_bits>(set, {"and", "or", "xor", "not", "cnot", "lop3", "shl", "shr", "shf", "prmt"});
  add<decode_bits>(set, {"popc", "clz", "brev", "bfind", "fns", "bfe", "bfi", "bmsk", "szext"});
  add<decode_video>(set,
                    {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vset", "vmad"});
  add<decode_video>(set, {"vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2"});
  add<decode_video>(set, {"vadd4", "vsub4", "vavrg4", "vabsdiff4", "vmin4", "vmax4", "vset4"});
  add<decode_compare>(set, {"set", "setp"});
  add<decode_select>(set, {"selp", "slct"});
  add<decode_convert>(set, {"cvt"});
  add<decode_collective>(set, {"shfl", "vote", "match", "redux", "elect", "activemask"});
  add<decode_matrix_move>(set, {"ldmatrix", "stmatrix", "movmatrix"});
  add<decode_mma>(set, {"mma"});
  add<decode_wmma>(set, {"wmma"});
  add<decode_wgmma>(set, {"wgmma"});
}

}  // namespace
}  // namespace ops

void add_compute_families(InstructionSet& set) { ops::add_families(set); }

}  // namespace tilefuzz::cpu
