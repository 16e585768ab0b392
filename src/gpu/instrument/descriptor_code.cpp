#include "gpu/instrument/descriptor_code.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tilefuzz::gpu {

// It follows ptx::line_address, for the last chunk of the last line.
std::array<ptx::Operand, 2> load_outermost_bytes(Code& code, const ptx::Operand& descriptor,
                                                 const ptx::MatrixShape& shape) {
  using ptx::Operand;
  const auto compute = [&](std::string spelling, Operands sources) {
    const bool compares = spelling.starts_with("setp");
    Operand result = code.fresh("matrix", compares ? ptx::Type::Pred : ptx::Type::B32);
    sources.insert(sources.begin(), result);
    code.add(std::move(spelling), std::move(sources));
    return result;
  };
  const auto bits = [&](int first, int count) {
    const Operand shifted = code.named("matrix_bits", ptx::Type::B64);
    code.add("shr.u64", {shifted, descriptor, integer(first)});
    return compute("and.b32", {compute("cvt.u32.u64", {shifted}), integer((1U << count) - 1)});
  };
  const auto offset_at = [&](int first) {
    return compute("mul.lo.u32", {bits(first, 14), integer(ptx::kChunkBytes)});
  };
  const Operand start = offset_at(0);
  Operand span_step = offset_at(16);
  Operand group_step = offset_at(32);
  const Operand swizzle = bits(62, 2);
  const Operand is_plain = compute("setp.eq.u32", {swizzle, integer(0)});
  const Operand span_log2 =
      compute("selp.b32", {integer(4), compute("sub.u32", {integer(8), swizzle}), is_plain});
  const Operand span_bytes = compute("shl.b32", {integer(1), span_log2});
  const Operand in_span = compute("sub.u32", {span_bytes, integer(1)});
  if (shape.mn_major) {
    const Operand traded = compute("selp.b32", {span_step, group_step, is_plain});
    span_step = compute("selp.b32", {group_step, span_step, is_plain});
    group_step = traded;
  }

  const std::uint32_t last_line =
      (shape.mn_major ? shape.k_bytes / shape.element_bytes : shape.rows) - 1;
  const Operand last_chunk = integer(
      (shape.mn_major ? shape.rows * shape.element_bytes : shape.k_bytes) - ptx::kChunkBytes);
  Operand last = compute("add.u32", {start, compute("min.u32", {last_chunk, in_span})});
  for (const auto& [count, step] :
       {std::pair{integer(last_line / ptx::kLinesPerCoreMatrix), group_step},
        std::pair{integer(std::min(last_line, ptx::kLinesPerCoreMatrix - 1)), span_bytes},
        std::pair{compute("shr.u32", {last_chunk, span_log2}), span_step}}) {
    last = compute("mad.lo.u32", {count, step, last});
  }
  return {compute("and.b32", {start, compute("not.b32", {in_span})}),
          compute("or.b32", {last, in_span})};
}

}  // namespace tilefuzz::gpu
