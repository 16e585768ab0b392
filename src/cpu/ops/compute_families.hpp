// The decoders of the computing families, one or a few per file. Each gives no handler, or throws
// Unsupported, for a form that it does not know.
#pragma once

#include "cpu/ops/form.hpp"

namespace tilefuzz::cpu::ops {

Handler decode_move(Form& form);
Handler decode_integer(Form& form, Type type);
Handler decode_carry(Form& form, Type type);
Handler decode_bits(Form& form);
Handler decode_video(Form& form);
Handler decode_compare(Form& form);
Handler decode_select(Form& form);
Handler decode_float(Form& form, Type type);
Handler decode_half(Form& form, Type type);
Handler decode_approximate(Form& form, Type type);
Handler decode_convert(Form& form);
Handler decode_packed_convert(Form& form, Type to, Type from);
Handler decode_stochastic_convert(Form& form, Type to, Type from);
Handler decode_integer_pack(Form& form);
Handler decode_collective(Form& form);
Handler decode_matrix_move(Form& form);
Handler decode_matrix_byte_move(Form& form, int matrices, bool transposed);
Handler decode_mma(Form& form);
Handler decode_wmma(Form& form);
Handler decode_wgmma(Form& form);

}  // namespace tilefuzz::cpu::ops
