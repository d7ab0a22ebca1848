#pragma once

#include <memory>
#include <string>
#include <vector>

#include "linalg/backend.hpp"
#include "ridgeback/fit.hpp"

namespace ridgeback::data {

using linalg::Range;

class Compressed;

/// One worker's memory for the blocks that a source has to make.
struct Buffers {
  linalg::Scratch features, terms, low_terms, targets, weights;
  linalg::Scratch fetched, inputs, work;           ///< For feature maps.
  linalg::Scratch dense, starts, indices, values;  ///< For a SplitBlock.
  std::shared_ptr<void> cursor;                    ///< The place in a file that is read again.
};

/// A block of terms of which most are 0, on the host. Row i has its row of `dense`, for the terms
/// that the source lists, and the entries from starts[i] up to starts[i + 1], whose indices rise
/// and are not among those.
struct SplitBlock {
  MatrixView dense;  ///< Row-major doubles.
  const Index* starts = nullptr;
  const std::int32_t* indices = nullptr;
  const double* values = nullptr;
};

/// Rows with their targets and weights, read in blocks, in any order and from several threads.
/// Layout and feature maps end here. A block is valid until its buffers are used for another.
class RowSource {
 public:
  struct Shape {
    Index rows = 0;
    Index terms = 0;
    Index targets = 0;
    bool weighted = false;
    Scalar scalar = Scalar::float64;  ///< What the input was rounded to.
    linalg::Order order = linalg::Order::column_major;
    linalg::Order target_order = linalg::Order::column_major;
    Device home = Device::cpu;            ///< Where the caller keeps X, and wants the results.
    bool has_low_parts = false;           ///< The terms have more digits than a double holds.
    std::optional<Index> sparse_entries;  ///< How many are stored, if the terms are sparse.
    bool is_mapped = false;  ///< The terms are computed anew on each pass, which is not cheap.
    bool is_kernel = false;  ///< See FeatureMap::is_kernel.
    /// If split() is worth calling: the terms in its dense part, rising.
    std::shared_ptr<const std::vector<Index>> dense_terms;
    /// Standardising leaves the scales of the terms from this one on, such as indicators of levels:
    /// scaled up, a rare level would be shrunk no more than a common one.
    std::optional<Index> first_unscaled;
  };

  virtual ~RowSource() = default;
  [[nodiscard]] virtual Shape shape() const = 0;
  /// A dense block, also of sparse terms.
  virtual linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const = 0;
  /// The same rows without their zeros; only if the shape has `dense_terms`.
  virtual SplitBlock split(Range /*rows*/, Buffers& /*buffers*/) const { return {}; }
  /// All the terms as they are, by rows or by columns; null unless they are sparse.
  [[nodiscard]] virtual std::shared_ptr<const Compressed> sparse_terms(
      SparseView::Format /*format*/) const {
    return nullptr;
  }
  /// The matrix of which the terms are rows, by their original positions; null unless it is narrow.
  [[nodiscard]] virtual const NarrowView* narrow_terms() const { return nullptr; }
  /// Another source and a matrix on the host, if the terms are their product. An iteration does
  /// better to multiply its vectors by that matrix.
  struct Factors {
    std::shared_ptr<const RowSource> source;
    MatrixView mixing;
  };
  [[nodiscard]] virtual std::optional<Factors> factors() const { return {}; }
  virtual MatrixView targets(Range rows, Range targets, Buffers& buffers) const = 0;
  virtual MatrixView weights(Range rows, Buffers& buffers) const = 0;
  /// The given rows, in the given order.
  [[nodiscard]] virtual std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const = 0;
  /// Names a term for the user, as in "X[7, 2]".
  [[nodiscard]] virtual std::string name_term(Index row, Index term) const = 0;
  /// The row's position in the user's data.
  [[nodiscard]] virtual Index original_row(Index row) const = 0;
};

/// If X is a source and y has a shape but no data, the source has the targets and weights too.
std::shared_ptr<const RowSource> array_rows(const Data& data);

/// The same for dense data, read from a copy in the back end's memory.
std::shared_ptr<const RowSource> resident_rows(const Data& data, const linalg::Backend& backend);

/// The rows of `rest`, with those of x as their terms. Throws InvalidInput if x is malformed or has
/// a value that is not finite.
std::shared_ptr<const RowSource> sparse_rows(const SparseView& x,
                                             std::shared_ptr<const RowSource> rest);

/// The same for narrow numbers.
std::shared_ptr<const RowSource> narrow_rows(const NarrowView& x,
                                             std::shared_ptr<const RowSource> rest);

/// The powers 1 to `degree` of each of the source's terms, to 32 digits.
std::shared_ptr<const RowSource> power_rows(std::shared_ptr<const RowSource> source, int degree);

}  // namespace ridgeback::data
