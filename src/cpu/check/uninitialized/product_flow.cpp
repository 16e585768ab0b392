#include "cpu/check/uninitialized/product_flow.hpp"

#include <algorithm>

namespace tilefuzz::cpu {
namespace {

using Depths = TensorFactor::Depths;

// What is uninitialized in one row of A or one column of B.
struct LineMarks {
  Mark mark = kClean;
  Depths marked;
  Depths counting;  // where an uninitialized element of the other factor changes the sum

  void add(std::uint32_t k, Mark element) {
    if (element == kClean) return;
    mark = stronger(mark, element);
    marked.set(k);
  }
};

class ProductFlow {
 public:
  ProductFlow(const TensorProduct& product, TensorMarks& marks, MatrixMarks& matrices,
              Sources& sources)
      : product_(product),
        layout_(product.layout),
        marks_(marks),
        matrices_(matrices),
        sources_(sources) {}

  void follow() {
    const bool has_marked_factors = mark_factors();
    if (!has_marked_factors && !has_marked_control() &&
        (!product_.accumulates || marks_.is_clean(product_.d))) {
      return marks_.clear(product_.d);
    }
    if (has_marked_factors) find_counting_depths();
    for (std::uint32_t quarter = 0; quarter < kQuarters; ++quarter) follow_quarter(quarter);
  }

 private:
  Mark read(TensorByte byte) {
    const TensorMarks::Cell cell = marks_.at(byte.cell);
    if ((cell.bytes >> byte.index & 1) == 0) return kClean;
    return sources_.of_cell(product_, product_.owner, byte.cell, cell.mark);
  }

  // Calls `note(row, k, mark)` for each element of a matrix that has any mark.
  template <typename Note>
  bool read_matrix(const Block& owner, const SharedMatrix& matrix, const Note& note) {
    if (!matrices_.is_marked(owner, matrix)) return false;
    matrix.for_each_chunk([&](std::uint32_t address, std::uint32_t row, std::uint32_t k) {
      for (std::uint32_t i = 0; i < matrix.packing.per_chunk(); ++i) {
        note(matrix.is_mn_major ? row + i : row, matrix.is_mn_major ? k : k + i,
             matrices_.read(product_, owner, matrix, address, i));
      }
    });
    return true;
  }

  bool mark_a() {
    if (product_.a_in_shared != nullptr) {
      std::vector<LineMarks> rows;
      const auto note = [&](std::uint32_t row, std::uint32_t k, Mark mark) {
        rows.resize(kTensorLanes);
        rows[row].add(k, mark);
      };
      if (!read_matrix(product_.owner, *product_.a_in_shared, note)) return false;
      a_.resize(kTensorLanes);
      for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane)
        a_[lane] = rows[layout_.row_of(lane)];
      return true;
    }
    const TensorArea& area = product_.a_area;
    if (marks_.is_clean(area)) return false;
    a_.resize(kTensorLanes);
    const std::uint32_t bits = product_.a_packing.container_bits;
    for (std::uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
      for (const int offset : EachLane(product_.d.lanes[quarter])) {
        const std::uint32_t lane = quarter * kWarpSize + offset;
        for (std::uint32_t bit = 0; bit < area.columns * kCellBytes * 8;
             bit += std::min(bits, 8U)) {
          const std::uint32_t byte = bit / 8;
          a_[lane].add(bit / bits,
                       read({{lane, area.first_column + byte / kCellBytes}, byte % kCellBytes}));
        }
      }
    }
    return true;
  }

  bool mark_factors() {
    bool is_any_marked = mark_a();
    std::uint32_t first = 0;
    for (const Block* owner : product_.b_owners) {
      is_any_marked |= read_matrix(*owner, product_.b_in_shared,
                                   [&](std::uint32_t row, std::uint32_t k, Mark mark) {
                                     const std::uint32_t n = first + row - product_.b_skipped_rows;
                                     b_.resize(layout_.n);
                                     if (n < layout_.n && !product_.b_masked[n]) b_[n].add(k, mark);
                                   });
      first += layout_.n / product_.b_owners.size();
    }
    return is_any_marked;
  }

  // Zero cancels an uninitialized element, unless that could be a NaN.
  void find_counting_depths() {
    a_.resize(kTensorLanes);
    b_.resize(layout_.n);
    const auto find = [&](std::vector<LineMarks>& lines, const TensorFactor& own,
                          const TensorFactor& other) {
      for (std::size_t i = 0; i < lines.size(); ++i) {
        lines[i].counting = lines[i].marked;
        for (std::uint32_t k = 0; k < product_.depth; ++k) {
          if (has_nan(other.element) || own.values[k][i] != 0) lines[i].counting.set(k);
        }
      }
    };
    // The marks of a sparse A are by stored element, and those may belong anywhere.
    for (std::uint32_t lane = 0; product_.metadata && lane < kTensorLanes; ++lane) {
      if (a_[lane].marked.any()) a_[lane].marked = product_.a.present[lane];
    }
    find(a_, product_.a, product_.b);
    find(b_, product_.b, product_.a);
    for (std::uint32_t lane = 0; product_.metadata && lane < kTensorLanes; ++lane)
      a_[lane].counting &= product_.a.present[lane];
  }

  // The metadata and the scales.
  bool has_marked_control() const {
    const auto is_marked_at = [&](std::uint32_t column, std::uint32_t columns) {
      return !marks_.is_clean(layout_.area(column, columns));
    };
    const auto has_marked_scale = [&](const ScaleLayout& scales, std::uint32_t rows) {
      const std::uint32_t columns = (rows + kWarpSize - 1) / kWarpSize;
      return product_.scale_count != 0 &&
             (is_marked_at(scales.first_column, columns) ||
              is_marked_at(scales.byte_of(0, 0, product_.scale_count - 1).cell.column, columns));
    };
    return (product_.metadata &&
            is_marked_at(product_.metadata->first_column, product_.metadata->columns())) ||
           has_marked_scale(product_.a_scales, layout_.rows) ||
           has_marked_scale(product_.b_scales, layout_.columns());
  }

  // A scale could be a NaN, so it counts even where its elements are zero.
  Mark mark_of_scales(const ScaleLayout& scales, std::uint32_t quarter, std::uint32_t row) {
    Mark mark = kClean;
    for (std::uint32_t block = 0; block < product_.scale_count; ++block)
      mark = stronger(mark, read(scales.byte_of(quarter, row, block)));
    return mark;
  }

  Mark mark_of_row(std::uint32_t lane) {
    Mark mark = mark_of_scales(product_.a_scales, lane / kWarpSize, layout_.row_of(lane));
    if (const std::optional<MetadataLayout>& metadata = product_.metadata) {
      for (std::uint32_t group = 0; group < metadata->groups(); ++group)
        mark = stronger(mark, read(metadata->byte_of(lane, group)));
    }
    return mark;
  }

  Mark mark_of_terms(std::uint32_t lane, std::uint32_t n) const {
    if (a_.empty()) return kClean;
    const LineMarks& row = a_[lane];
    const LineMarks& column = b_[n];
    if (row.mark != kClean && (row.marked & column.counting).any()) return row.mark;
    return column.mark != kClean && (column.marked & row.counting).any() ? column.mark : kClean;
  }

  void follow_quarter(std::uint32_t quarter) {
    const LaneMask lanes = product_.d.lanes[quarter];
    Row<Mark> row_marks{};
    for (const int offset : EachLane(lanes))
      row_marks[offset] = mark_of_row(quarter * kWarpSize + offset);
    for (std::uint32_t column = 0; column < layout_.columns(); ++column) {
      const Mark column_mark = mark_of_scales(product_.b_scales, quarter, column);
      for (const int offset : EachLane(lanes)) {
        const TensorAddress cell{quarter * kWarpSize + offset, product_.d.first_column + column};
        Mark mark = product_.accumulates ? marks_.at(cell).mark : kClean;
        if (mark == kUnwritten)
          mark = sources_.of_accumulator(product_, product_.owner, cell, mark);
        if (mark == kClean) mark = stronger(row_marks[offset], column_mark);
        if (mark == kClean) mark = mark_of_terms(cell.lane, layout_.first_n_of(quarter) + column);
        marks_.set(cell, mark == kClean
                             ? TensorMarks::Cell{}
                             : TensorMarks::Cell{as_computed(mark), TensorMarks::kAllBytes});
      }
    }
  }

  const TensorProduct& product_;
  const ProductLayout& layout_;
  TensorMarks& marks_;
  MatrixMarks& matrices_;
  Sources& sources_;
  // Both are empty while the factors are clean.
  std::vector<LineMarks> a_;  // by lane
  std::vector<LineMarks> b_;
};

}  // namespace

void follow_product(const TensorProduct& product, TensorMarks& marks, MatrixMarks& matrices,
                    Sources& sources) {
  ProductFlow(product, marks, matrices, sources).follow();
}

}  // namespace tilefuzz::cpu
