#pragma once

#include "data/finite.hpp"
#include "data/row_source.hpp"
#include "linalg/backend.hpp"

namespace ridgeback::engine {

using data::Part;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using linalg::Backend;
using linalg::doubles;
using linalg::Pair;
using linalg::Pass;
using linalg::Range;
using linalg::Scratch;
using linalg::Transform;

constexpr Scalar float32 = Scalar::float32;
constexpr Scalar float64 = Scalar::float64;

/// The power of two nearest below a positive number. Scaling by it is exact.
double power_of_two(double size);

/// A source, the back end that reads it, and its checked weights. These are divided by
/// `weight_unit` as they are read, so that their mean is near 1.
struct Rows : data::RowSource::Shape {
  /// Throws InvalidInput for weights that are negative, not finite or all zero.
  Rows(std::shared_ptr<const Backend> backend, std::shared_ptr<const data::RowSource> source);

  /// The rows of positive weight.
  [[nodiscard]] std::vector<Index> positive_indices() const;
  /// W, in the user's units.
  [[nodiscard]] double user_weight() const { return total_weight * weight_unit; }
  [[nodiscard]] Index count(Part part) const { return part == Part::terms ? terms : targets; }

  std::shared_ptr<const Backend> backend;
  std::shared_ptr<const data::RowSource> source;
  Index positive_rows = 0;
  double weight_unit = 1;
  double total_weight = 0;
  double total_squared_weight = 0;
  Array inverse_weight_unit;
};

/// One worker's access to blocks, in the back end's memory. Each result is valid until the next
/// call of the same function.
class Reader {
 public:
  explicit Reader(const Rows& rows) : Reader(rows, *rows.source) {}
  /// Reads another source of the same kind, such as a subset.
  Reader(const Rows& rows, const data::RowSource& source) : rows_(&rows), source_(&source) {}

  MatrixView read(Part part, Range rows, Range cols);
  /// The same with the low parts, if there are any.
  Pair read_exactly(Part part, Range rows, Range cols);
  data::SplitBlock split(Range rows) { return source_->split(rows, buffers_); }
  /// Null for equal weights.
  const double* weights(Range rows);
  const double* root_weights(Range rows);
  VectorXd weights_on_host(Range rows);

 private:
  const double* read_weights(Range rows, Transform::Store store, Scratch& scratch);

  const Rows* rows_;
  const data::RowSource* source_;
  data::Buffers buffers_;
  Scratch terms_, low_terms_, targets_, raw_weights_, weights_, roots_;
};

}  // namespace ridgeback::engine
