#pragma once

#include <cstdint>
#include <optional>

#include "ridgeback/array.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {

namespace data {
class RowSource;
}

/// Borrowed whole numbers of 32 or 64 bits.
struct IndexView {
  const void* data = nullptr;
  bool has_64_bits = false;
  Index size = 0;

  IndexView() = default;
  template <std::signed_integral T>
    requires(sizeof(T) == 4 || sizeof(T) == 8)
  IndexView(const T* first, Index size) : data(first), has_64_bits(sizeof(T) == 8), size(size) {}
};

/// A borrowed CSR or CSC matrix in the host's memory. A line is a row of the first and a column of
/// the second. A line's entries may come in any order, and repeated ones add up.
struct SparseView {
  enum class Format { csr, csc };
  Format format = Format::csr;
  Index rows = 0;
  Index cols = 0;
  IndexView starts;   ///< Line i holds the entries from starts[i] up to starts[i + 1].
  IndexView indices;  ///< Each entry's place in its line.
  MatrixView values;  ///< entries × 1, without gaps.
};

/// A borrowed matrix of numbers that are narrower than a float, in the host's memory. They are read
/// where they lie, and the results are those of their copy in double. Strides count elements.
struct NarrowView {
  enum class Type { int8, uint8, int16, float16 };  ///< A bool is an int8.
  const void* data = nullptr;
  Type type = Type::int8;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
};

/// The matrix X, dense or sparse. It converts from a view or an Eigen matrix of either kind.
class Design {
 public:
  Index rows = 0;
  Index cols = 0;
  Scalar scalar = Scalar::float64;
  Device device = Device::cpu;

  Design() = default;

  template <class... Arguments>
    requires(!(std::same_as<Arguments, Design> && ...) &&
             std::constructible_from<MatrixView, const Arguments&...>)
  Design(const Arguments&... arguments) : dense_(arguments...) {
    rows = dense_.rows;
    cols = dense_.cols;
    scalar = dense_.scalar;
    device = dense_.device;
  }

  Design(const SparseView& view)
      : rows(view.rows), cols(view.cols), scalar(view.values.scalar), sparse_(view) {}

  Design(const NarrowView& view) : rows(view.rows), cols(view.cols), narrow_(view) {}

  /// Views an Eigen sparse matrix or map, which must outlive the view.
  template <class Sparse>
    requires requires(const Sparse& m) { m.isCompressed(); }
  Design(const Sparse& m)
      : Design(SparseView{Sparse::IsRowMajor ? SparseView::Format::csr : SparseView::Format::csc,
                          m.rows(),
                          m.cols(),
                          {m.outerIndexPtr(), m.outerSize() + 1},
                          {m.innerIndexPtr(), m.nonZeros()},
                          {m.valuePtr(), m.nonZeros(), 1, 1, m.nonZeros()}}) {
    if (!m.isCompressed()) throw InvalidInput("X has gaps in its storage; call makeCompressed()");
  }

  /// Rows that the library makes block by block, as from a table.
  explicit Design(std::shared_ptr<const data::RowSource> source);

  [[nodiscard]] bool is_dense() const { return !sparse_ && !source_ && !narrow_; }
  [[nodiscard]] const std::optional<NarrowView>& narrow() const { return narrow_; }
  /// Null unless the library makes the rows.
  [[nodiscard]] const std::shared_ptr<const data::RowSource>& source() const { return source_; }
  /// Empty unless it is a sparse matrix.
  [[nodiscard]] const std::optional<SparseView>& sparse() const { return sparse_; }
  /// Throws InvalidInput unless is_dense().
  [[nodiscard]] const MatrixView& dense() const {
    if (!is_dense())
      throw InvalidInput("this needs X as a dense matrix of floats or doubles; convert it");
    return dense_;
  }

 private:
  MatrixView dense_;
  std::optional<SparseView> sparse_;
  std::optional<NarrowView> narrow_;
  std::shared_ptr<const data::RowSource> source_;
};

}  // namespace ridgeback
