#include "cpu/check/uninitialized/tensor_flow.hpp"

#include <algorithm>

#include "cpu/check/uninitialized/product_flow.hpp"
#include "cpu/check/uninitialized/register_flow.hpp"

namespace tilefuzz::cpu {

void TensorMarks::set(TensorAddress cell, Cell value) {
  LaneMask& lanes = marked_[cell.column][cell.lane / kWarpSize];
  const LaneMask bit = LaneMask{1} << cell.lane % kWarpSize;
  lanes = value.bytes != 0 ? lanes | bit : lanes & ~bit;
  if (value.bytes != 0) cells_[index_of(cell)] = value;
}

bool TensorMarks::is_clean(const TensorArea& area) const {
  LaneMask any = 0;
  for (const auto& lanes : std::span(marked_).subspan(area.first_column, area.columns)) {
    for (std::size_t quarter = 0; quarter < kQuarters; ++quarter)
      any |= lanes[quarter] & area.lanes[quarter];
  }
  return any == 0;
}

void TensorMarks::clear(const TensorArea& area) {
  for (auto& lanes : std::span(marked_).subspan(area.first_column, area.columns)) {
    for (std::size_t quarter = 0; quarter < kQuarters; ++quarter)
      lanes[quarter] &= ~area.lanes[quarter];
  }
}

void TensorMarks::mark_unwritten(const TensorArea& columns) {
  marked_.resize(kTensorColumns);
  cells_.resize(std::size_t{kTensorColumns} * kTensorLanes);
  std::fill_n(&marked_[columns.first_column], columns.columns, columns.lanes);
  std::fill_n(&cells_[index_of({0, columns.first_column})], columns.columns * kTensorLanes,
              Cell{kUnwritten, kAllBytes});
}

bool MatrixMarks::is_marked(const Block& owner, const SharedMatrix& matrix) const {
  const auto [begin, end] = matrix.range();
  if (is_clean_(owner, AreaRange::of(begin, end - begin))) return false;
  std::array<Mark, ptx::kChunkBytes> any{};
  for (const std::uint32_t address : matrix.chunks()) {
    const Mark* marks = owner.shared_marks + address;
#pragma GCC unroll 1
    for (std::size_t byte = 0; byte < any.size(); ++byte) any[byte] |= marks[byte];
  }
  return std::ranges::any_of(std::span(any).first(matrix.packing.used_chunk_bytes()),
                             [](Mark mark) { return mark != kClean; });
}

Mark MatrixMarks::read(const Step& step, const Block& owner, const SharedMatrix& matrix,
                       std::uint32_t address, std::uint32_t index) {
  const std::uint32_t bits = matrix.packing.value_bits;
  const std::uint32_t first = address + index * bits / 8;
  const std::uint32_t end = address + ((index + 1) * bits + 7) / 8;
  const Span span{owner.shared + first, owner.shared_marks + first, end - first,
                  static_cast<std::uint8_t>(first_lane(step.lanes)), ptx::Space::Shared};
  Mark mark = kClean;
  for (std::uint32_t i = 0; i < span.size_bytes; ++i) {
    if (span.marks[i] == kClean) continue;
    mark = stronger(
        mark, sources_.of_read({step, AsyncWork::TensorCore, {&span, 1}}, span, i, span.marks[i]));
  }
  return mark;
}

// The destinations have been made clean already. A cell is no struct's padding, so it counts as
// computed.
void TensorFlow::load(const TensorRows& rows, const TensorMarks& marks) {
  const std::uint32_t part_bytes = kCellBytes / rows.cells_per_register();
  Taint& taint = RegisterFlow::opened(*rows.warp.activation);
  TaintedLanes any;
  for (std::uint32_t index = 0; index < rows.registers.size(); ++index) {
    Row<std::array<std::byte, kCellBytes>> bits{};
    Mark mark = kClean;
    for (int thread = 0; thread < kWarpSize; ++thread) {
      TensorAddress place = rows.cell_of(thread, index);
      for (std::uint32_t first = 0; first < kCellBytes; first += part_bytes, ++place.column) {
        const TensorMarks::Cell cell = marks.at(place);
        const LaneMask bytes = cell.bytes & ((1U << part_bytes) - 1);
        if (bytes == 0) continue;
        for (const int byte : EachLane(bytes)) bits[thread][first + byte] = std::byte{0xff};
        mark =
            stronger(mark, as_computed(sources_.of_cell(rows, *rows.warp.block, place, cell.mark)));
        any.lanes |= lane_bit(thread);
      }
    }
    if (mark != kClean) taint.set(rows.registers[index], rows.lanes, bits[0].data(), mark);
    any.mark = stronger(any.mark, mark);
  }
  RegisterFlow::note_whole_values(rows, kCellBytes);
  if (rows.op.destination_count > rows.registers.size() && any.mark != kClean) {
    taint.set_whole(rows.op.destinations[rows.registers.size()], rows.lanes, any.lanes, any.mark);
  }
}

void TensorFlow::store(const TensorRows& rows, TensorMarks& marks) {
  for (const TensorArea& area : rows.areas) marks.clear(area);
  const Taint& taint = rows.warp.activation->taint;
  const std::uint32_t part_bytes = kCellBytes / rows.cells_per_register();
  for (std::uint32_t index = 0; index < rows.registers.size(); ++index) {
    const Slot slot = rows.registers[index];
    const Mark mark = taint.mark_of(slot);
    for (const int thread : EachLane(taint.lanes_of(slot))) {
      const std::byte* bits = taint.bits_of(slot) + std::size_t{kCellBytes} * thread;
      TensorAddress place = rows.cell_of(thread, index);
      for (std::uint32_t first = 0; first < kCellBytes; first += part_bytes, ++place.column) {
        TensorMarks::Cell cell{as_mixed(mark)};
        for (std::uint32_t byte = 0; byte < part_bytes; ++byte)
          cell.bytes |= (mark_of_byte(bits[first + byte], mark) != kClean ? 1 : 0) << byte;
        marks.set(place, cell);
      }
    }
  }
}

void TensorFlow::on_rows(const TensorRows& rows) {
  TensorMarks& marks = blocks_[*rows.warp.block];
  if (rows.traits().work == AsyncWork::TensorStore) return store(rows, marks);
  const auto is_clean = [&](const TensorArea& area) { return marks.is_clean(area); };
  if (!std::ranges::all_of(rows.areas, is_clean)) load(rows, marks);
}

void TensorFlow::on_copy(const TensorCopy& copy) {
  TensorMarks& marks = blocks_[copy.owner];
  marks.clear(copy.area);
  if (!matrices_.is_marked(copy.owner, copy.source)) return;
  copy.source.for_each_chunk(
      [&](std::uint32_t address, std::uint32_t row, std::uint32_t first_byte) {
        for (std::uint32_t first = 0; first < ptx::kChunkBytes; first += kCellBytes) {
          TensorMarks::Cell cell;
          for (std::uint32_t byte = 0; byte < kCellBytes; ++byte) {
            const Mark mark = matrices_.read(copy, copy.owner, copy.source, address, first + byte);
            cell.mark = stronger(cell.mark, mark);
            cell.bytes |= (mark != kClean ? 1 : 0) << byte;
          }
          const std::uint32_t column = copy.area.first_column + (first_byte + first) / kCellBytes;
          copy.for_each_lane_of(row, [&](std::uint32_t lane) { marks.set({lane, column}, cell); });
        }
      });
}

void TensorFlow::on_shift(const Block& owner, std::uint32_t first_column) {
  TensorMarks& marks = blocks_[owner];
  for (std::uint32_t column = first_column; column < first_column + kShiftedColumns; ++column) {
    for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane) {
      if ((lane + 1) % kWarpSize != 0) marks.set({lane, column}, marks.at({lane + 1, column}));
    }
  }
}

void TensorFlow::on_product(const TensorProduct& product) {
  follow_product(product, blocks_[product.owner], matrices_, sources_);
}

}  // namespace tilefuzz::cpu
