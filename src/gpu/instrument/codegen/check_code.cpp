#include "gpu/instrument/codegen/check_code.hpp"

#include <utility>

#include "gpu/instrument/codegen/variable_address.hpp"
#include "shadow/coverage.hpp"

namespace tilefuzz::gpu {

using ptx::Operand;
using ptx::Shape;
using ptx::Space;
using ptx::Type;

CheckCode::CheckCode(Code& code, const ptx::Module& module, const ptx::Provenance& provenance,
                     const GuardOptions& options, Catalog& catalog)
    : code_(code),
      module_(module),
      provenance_(provenance),
      options_(options),
      catalog_(catalog),
      origins_(code.function(), module, provenance, catalog) {}

Access CheckCode::add_site(std::size_t statement, const ptx::Instruction& instruction,
                           const ptx::Footprint& footprint) {
  const ptx::Function& function = code_.function();
  Access access{&instruction, &footprint, &provenance_.origin_of(statement, footprint.operand),
                effective_space(footprint.space, function)};
  // The fallback knows parameters by their generic addresses.
  const bool has_one_root = access.origin->roots.size() == 1 && !access.origin->selector;
  if (access.space == Space::Param && !has_one_root) access.space = Space::Generic;
  if (access.origin->roots.empty() && footprint.shape != Shape::TensorGlobal) {
    KernelSummary& summary = catalog_.notes(function.name).summary;
    ++summary.fallback_sites;
    const std::vector<Frame> stack = ptx::source_stack(module_, function, instruction.location);
    if (!stack.empty()) summary.fallback_lines.emplace(stack.back().file, stack.back().line);
  }

  std::uint32_t coverage_word = kNoCoverage;
  if (options_.coverage) {
    const std::uint32_t line = module_.locations[instruction.location].line;
    coverage_word = catalog_.coverage_word(
        shadow::site_key(function.name, line, instruction.spelling, footprint.operand));
  }
  access.site = catalog_.add_access(function, instruction, footprint, access.space, coverage_word);
  return access;
}

Operand CheckCode::load_address(const Operand& operand, const ptx::Footprint& footprint,
                                Space space) {
  const bool in_brackets = operand.kind == Operand::Kind::Address;
  const int bits = address_bits(space);
  Operand result = code_.named(sized("address", bits), integer_type(bits));

  Operand base = in_brackets ? operand.parts.front() : operand;
  std::int64_t offset_bytes = in_brackets ? operand.value : 0;
  if (base.kind == Operand::Kind::Symbol) {
    offset_bytes += base.value;
    gpu::load_address(code_, result, *module_.variable(base.name, &code_.function()),
                      footprint.space == Space::Generic);
    base = result;
  }
  base = code_.resized(base, bits, "address");
  if (offset_bytes != 0 || base.kind != Operand::Kind::Register) {
    code_.add(sized("add.s", bits), {result, base, integer(offset_bytes)});
    base = result;
  }
  if (footprint.space != Space::Param || space != Space::Generic) return base;
  code_.add("cvta.param.u64", {result, base});
  return result;
}

Operand CheckCode::operand_32(const Access& access, int operand) {
  return code_.resized(access.instruction->operands[operand], 32, "amount");
}

Operand CheckCode::load_address(const Access& access) {
  const Operand& operand = access.instruction->operands[access.footprint->operand];
  return code_.resized(load_address(operand, *access.footprint, access.space), 64, "address");
}

Operands CheckCode::load_origin(const Access& access) {
  OriginValues values = origins_.load(code_, *access.origin, *access.footprint, access.space);
  if (values.may_fall_back && access.space != Space::Global) {
    catalog_.notes(code_.function().name).needs_scope = true;
  }
  return std::move(values.arguments);
}

void CheckCode::call_runtime(std::string_view name, const Access& access, Operands arguments,
                             const Operands& origin, const Operand& result) {
  arguments.insert(arguments.begin(), integer(access.site));
  arguments.insert(arguments.end(), origin.begin(), origin.end());
  arguments.push_back(code_.scope());
  code_.call(name, {result}, std::move(arguments));
  code_.add(sized("setp.ne.b", code_.bits_of(result)), {allowed(), result, integer(0)});
}

void CheckCode::pass_idle_lanes(const Access& access, ptx::LabelId checked) {
  const ptx::Footprint& footprint = *access.footprint;
  if (footprint.ignore_operand) {
    code_.branch(checked, when(access.instruction->operands[*footprint.ignore_operand]));
  }
  if (footprint.lanes == ptx::kAllLanes) return;
  const Operand lane = code_.named("lane", Type::B32);
  code_.add("mov.u32", {lane, special("%lanemask_eq")});
  code_.add("and.b32", {lane, lane, integer(footprint.lanes)});
  code_.add("setp.eq.b32", {allowed(), lane, integer(0)});
  code_.branch(checked, when(allowed()));
}

void CheckCode::check_bytes(const Access& access) {
  const ptx::Footprint& footprint = *access.footprint;
  const Operands origin = load_origin(access);
  const Operand address = load_address(access);
  const std::optional<ptx::RegisterId> element = access.origin->element_offset;
  const Operand amount = element ? code_.resized(register_operand(*element), 32, "amount")
                         : footprint.size_operand ? operand_32(access, *footprint.size_operand)
                                                  : integer(footprint.size_bytes);
  call_runtime(element ? "check_element" : "check_bytes", access, {address, amount}, origin,
               code_.named("verdict", Type::B32));
}

// The other shapes that start at an address.
void CheckCode::check_extent(const Access& access) {
  const ptx::Footprint& footprint = *access.footprint;
  const Operands origin = load_origin(access);
  const Operand address = load_address(access);
  const Operand verdict = code_.named("verdict", Type::B32);
  if (footprint.shape == Shape::TensorMap) {
    call_runtime("check_map", access, {address}, origin, map());
  } else if (footprint.shape == Shape::TensorShared) {
    call_runtime("check_shared_box", access, {address, map()}, origin, verdict);
  } else {
    const Operand stride = footprint.stride_operand
                               ? operand_32(access, *footprint.stride_operand)
                               : integer(footprint.size_bytes * 8 / footprint.element_bits);
    call_runtime("check_lines", access, {address, stride}, origin, verdict);
  }
}

void CheckCode::check_global_box(const Access& access) {
  Operands arguments = access.instruction->operands[access.footprint->operand].parts.back().parts;
  arguments.resize(shadow::kMaxTensorRank, integer(0));
  arguments.insert(arguments.begin(), map());
  call_runtime("check_global_box", access, std::move(arguments), {},
               code_.named("verdict", Type::B32));
}

void CheckCode::branch_if_refused(const Access& access, ptx::LabelId refused) {
  const ptx::Footprint& footprint = *access.footprint;
  const ptx::LabelId checked = code_.fresh_label("checked");
  pass_idle_lanes(access, checked);
  if (footprint.shape == Shape::Bytes) {
    check_bytes(access);
  } else if (footprint.shape == Shape::TensorGlobal) {
    check_global_box(access);
  } else {
    check_extent(access);
  }
  if (footprint.collective) {
    code_.place(checked);
    code_.add("vote.sync.all.pred", {allowed(), allowed(), integer(ptx::kAllLanes)});
    code_.branch(refused, unless(allowed()));
  } else {
    code_.branch(refused, unless(allowed()));
    code_.place(checked);
  }
}

Operand CheckCode::check_descriptor(const Access& access, const Operand& descriptor) {
  call_runtime("check_descriptor", access, {descriptor}, load_origin(access),
               code_.named("verdict", Type::B32));
  return allowed();
}

}  // namespace tilefuzz::gpu
