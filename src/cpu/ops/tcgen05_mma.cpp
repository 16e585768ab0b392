// tcgen05.mma in all its kinds (PTX ISA 9.7.16.10). It computes when it is issued. That it may run
// until its commit arrives matters to the race checker.
#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/ops/tcgen05_arithmetic.hpp"
#include "cpu/ops/tcgen05_factors.hpp"
#include "cpu/ops/tcgen05_operands.hpp"

namespace tilefuzz::cpu {
namespace ops {
namespace {

// Every form has all of these sources. Those that it leaves out are zero.
enum ProductSource : std::uint8_t {
  kAddressOfD,
  kOperandA = kAddressOfD + kAddressSources,  // an address, or a descriptor and a spare
  kDescriptorOfB = kOperandA + kAddressSources,
  kAddressOfMetadata,
  kInstructionDescriptor = kAddressOfMetadata + kAddressSources,
  kScalesOfA,
  kScalesOfB = kScalesOfA + kAddressSources,
  kEnableInputD = kScalesOfB + kAddressSources,
  kColumnMask,
  kDisabledLanes,  // four words for each block, if it has them
};

constexpr std::uint32_t columns_for(std::uint32_t rows) {
  return (rows + kWarpSize - 1) / kWarpSize;
}

// The operands of one issue, decoded. Making them may end the launch.
class IssuedProduct {
 public:
  IssuedProduct(WarpState& warp, const Step& step)
      : warp_(warp),
        step_(step),
        form_(step.op.options<ProductForm>()),
        blocks_(blocks_of_group(step, form_.cta_group)),
        description_(
            describe_product(step, form_, operand_of<std::uint32_t>(step, kInstructionDescriptor))),
        d_(tensor_address_at(step, kAddressOfD)),
        layout_(layout_of(form_, description_, d_.lane)),
        mask_(column_mask_of(step, operand_of<std::uint64_t>(step, kColumnMask), layout_)),
        b_(matrix(kDescriptorOfB, "B", description_.b, layout_.n / form_.cta_group + mask_.skipped,
                  description_.depth)) {
    if (!form_.a_in_tensor_memory)
      a_.emplace(matrix(kOperandA, "A", description_.a, layout_.rows, stored_depth()));
  }

  void run() {
    Executor& executor = executor_of(warp_);
    auto& workspace = *reinterpret_cast<ProductWorkspace*>(
        executor.product_workspace.reserve(sizeof(ProductWorkspace)));
    std::vector<TensorProduct> parts;
    std::vector<TensorAccess> accesses;
    for (std::size_t index = 0; index < blocks_.size(); ++index)
      add_accesses(parts.emplace_back(part_of(index, workspace)), accesses);
    if (!judge_lanes() || !judge_cells(accesses) || !judge_matrices()) return;

    if (a_) tell_matrix(executor, step_, *a_, blocks_, layout_.rows == kTensorLanes);
    tell_matrix(executor, step_, b_, blocks_, /*by_quarter=*/false);
    for (const TensorAccess& access : accesses) executor.listener.on_tensor_access(access);
    read_b(parts.front(), description_, workspace.b);
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const TensorProduct& part = parts[index];
      read_a(part, description_, workspace.a);
      executor.listener.on_tensor_product(part);
      multiply(part, form_, description_, workspace, blocks_[index]->tensor_memory);
      if (form_.shifts_a) shift_rows(warp_, step_, *blocks_[index], part.a_area.first_column);
    }
    // It costs about as much as one plain instruction for each two registers that it would fill.
    executor.instructions += description_.m * description_.n / (2 * kWarpSize);
    executor.progress.note_change();
  }

 private:
  std::uint32_t stored_depth() const { return description_.depth / (form_.is_sparse ? 2 : 1); }
  std::uint32_t column_at(int source) const { return tensor_address_at(step_, source).column; }

  SharedMatrix matrix(int source, const char* name, const FactorDescription& factor,
                      std::uint32_t rows, std::uint32_t depth) const {
    const auto descriptor = operand_of<std::uint64_t>(step_, source);
    check_matrix_descriptor(step_, descriptor, name, factor);
    return {descriptor, factor.packing, rows, depth, factor.is_mn_major};
  }

  // A block of scales is for 128 rows, and takes four columns.
  ScaleLayout scales(int source, const FactorDescription& factor, std::uint32_t rows) const {
    return {column_at(source), factor.first_scale_byte,
            (rows + kTensorLanes - 1) / kTensorLanes * kQuarters};
  }

  TensorProduct part_of(std::size_t index, const ProductWorkspace& workspace) const {
    const ElementPacking packing = description_.a.packing;
    TensorArea d = layout_.area(d_.column, layout_.columns());
    for (std::size_t quarter = 0; quarter < kQuarters; ++quarter) {
      const auto source = static_cast<int>(kDisabledLanes + index * kQuarters + quarter);
      if (source < step_.op.source_count) d.lanes[quarter] &= ~operand_of<LaneMask>(step_, source);
    }
    std::optional<MetadataLayout> metadata;
    if (form_.is_sparse) {
      metadata = {column_at(kAddressOfMetadata) + description_.sparsity_selector,
                  packing.container_bits > 8 ? 16U : 8U};
    }
    return {step_,
            *blocks_[index],
            layout_,
            description_.depth,
            d,
            (warp_.predicate(step_.op.sources[kEnableInputD]) & step_.lanes) != 0,
            a_ ? &*a_ : nullptr,
            a_ ? TensorArea{}
               : layout_.area(column_at(kOperandA),
                              stored_depth() * packing.container_bits / 8 / kCellBytes),
            packing,
            blocks_,
            b_,
            mask_.skipped,
            mask_.zeroed,
            metadata,
            description_.scale_count,
            scales(kScalesOfA, description_.a, layout_.rows),
            scales(kScalesOfB, description_.b, layout_.columns()),
            workspace.a,
            workspace.b};
  }

  void add_accesses(const TensorProduct& part, std::vector<TensorAccess>& accesses) const {
    const auto add_operand = [&](std::uint32_t first_column, std::uint32_t columns) {
      accesses.push_back(
          {&part.owner, TensorUse::Operand, layout_.area(first_column, columns), &step_});
    };
    const auto add_scales = [&](const ScaleLayout& scales, std::uint32_t rows) {
      add_operand(scales.first_column, columns_for(rows));
      if (scales.first_byte + part.scale_count > kCellBytes)
        add_operand(scales.first_column + scales.overflow_columns, columns_for(rows));
    };
    if (!a_) add_operand(part.a_area.first_column, part.a_area.columns);
    if (part.metadata) add_operand(part.metadata->first_column, part.metadata->columns());
    if (part.scale_count != 0) {
      add_scales(part.a_scales, layout_.rows);
      add_scales(part.b_scales, layout_.columns());
    }
    accesses.push_back({&part.owner, TensorUse::Accumulator, part.d, &step_});
  }

  // A and the metadata must lie in the same lanes as D.
  bool judge_lanes() const {
    const auto judge_operand = [&](int source, const char* name) {
      return judge_same_lane(step_, tensor_address_at(step_, source), d_, name);
    };
    const auto judge_scales = [&](int source, const char* name) {
      return judge_first_lane(step_, tensor_address_at(step_, source), 0, name);
    };
    return judge_first_lane(step_, d_, layout_.lanes == kAllLanes ? 0 : kHalfQuarterLanes, "D") &&
           (a_ || judge_operand(kOperandA, "A")) &&
           (!form_.is_sparse || judge_operand(kAddressOfMetadata, "the metadata")) &&
           judge_scales(kScalesOfA, "the matrix of A's scales") &&
           judge_scales(kScalesOfB, "the matrix of B's scales");
  }

  bool judge_matrices() {
    const std::vector<AccessCheck>& checks = step_.op.site->checks;
    return (!a_ || judge_matrix(warp_, step_, checks.front(), *a_)) &&
           judge_matrix(warp_, step_, checks.back(), b_);
  }

  WarpState& warp_;
  const Step& step_;
  const ProductForm form_;
  const std::span<Block* const> blocks_;
  const ProductDescription description_;
  const TensorAddress d_;
  const ProductLayout layout_;
  const ColumnMask mask_;
  const SharedMatrix b_;
  std::optional<SharedMatrix> a_;
};

void issue_product(WarpState& warp, const Step& step) { IssuedProduct(warp, step).run(); }

std::uint8_t take_scale_count(Form& form, ProductKind kind) {
  require(form.take("block_scale"), "its kind needs .block_scale");
  const bool is_packed = is_packed_fp4(kind);
  if (const auto log2 = form.take_one_of({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"})) {
    require(is_packed == (*log2 != 0), "its kind has no such scale vector");
    return 1 << *log2;
  }
  if (is_packed && form.take("block16")) return 4;
  form.take("block32");
  return is_packed ? 2 : 1;
}

ProductForm take_form(Form& form) {
  form.take("mma");
  ProductForm options{
      .kind =
          required(form.take_as<ProductKind>({"kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8",
                                              "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"}),
                   "its kind is unknown"),
      .cta_group = take_cta_group(form),
      .is_sparse = form.take("sp"),
      .is_weight_stationary = form.take("ws"),
      .a_in_tensor_memory = form.decoder().operand(1).kind == ptx::Operand::Kind::Address,
      .shifts_a = form.take("ashift")};
  if (is_block_scaled(options.kind)) options.scale_count = take_scale_count(form, options.kind);
  // A collector only allows the reuse of an operand, which must stay in memory all the same.
  for (const std::string_view word : form.decoder().instruction().modifiers()) {
    if (word.starts_with("collector::")) form.take(word);
  }
  form.finish();
  require(!options.shifts_a || (options.a_in_tensor_memory && !is_block_scaled(options.kind)),
          "it cannot shift such an A");
  require(
      !options.is_weight_stationary || (options.cta_group == 1 && !is_block_scaled(options.kind)),
      "it cannot be weight-stationary");
  return options;
}

Handler decode_product(Decoder& decoder) {
  Form form(decoder);
  ProductForm options = take_form(form);
  int operand = 0;
  const auto bind_address_if = [&](bool is_present) {
    if (is_present) return bind_tensor_address(form, operand++);
    for (int i = 0; i < kAddressSources; ++i) form.bind_literal(0, Type::U32);
  };
  bind_address_if(true);
  if (options.a_in_tensor_memory) {
    bind_address_if(true);
  } else {
    decoder.source(operand++, Type::B64);
    form.bind_literal(0, Type::U32);
  }
  require(decoder.operand(operand).kind != ptx::Operand::Kind::Address, "B needs a descriptor");
  decoder.source(operand++, Type::B64);
  bind_address_if(options.is_sparse);
  decoder.source(operand++, Type::B32);
  bind_address_if(is_block_scaled(options.kind));
  bind_address_if(is_block_scaled(options.kind));
  std::optional<int> disabled_lanes;
  if (decoder.length_of(operand) > 1) disabled_lanes = operand++;
  decoder.source(operand++, Type::Pred);
  if (options.is_weight_stationary && operand < decoder.operand_count()) {
    decoder.source(operand++, Type::B64);
  } else {
    form.bind_literal(0, Type::B64);
  }
  if (operand < decoder.operand_count()) {
    const std::int64_t shift = form.literal(operand++);
    require(shift >= 0 && shift < 16, "it scales D by an unknown power");
    options.d_shift = static_cast<std::uint8_t>(shift);
  }
  form.require_operands(operand);
  if (disabled_lanes) decoder.source(*disabled_lanes, Type::B32);
  decoder.options(options);
  return issue_by_each_thread<issue_product>;
}

}  // namespace
}  // namespace ops

void add_tensor_products(InstructionSet& set) { set["tcgen05.mma"] = ops::decode_product; }

}  // namespace tilefuzz::cpu
