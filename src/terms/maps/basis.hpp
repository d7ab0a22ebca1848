#pragma once

#include "data/row_source.hpp"
#include "ridgeback/kernel.hpp"

namespace ridgeback::features {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using linalg::Backend;
using linalg::Range;
using Names = std::vector<std::string>;

/// Evaluates a group's terms. It borrows the group and the back end.
class Basis {
 public:
  virtual ~Basis() = default;
  [[nodiscard]] virtual Index terms() const = 0;
  /// From the names of the group's columns.
  [[nodiscard]] virtual std::string name(Index term, const Names& columns) const = 0;
  /// Whether a term depends on one of the group's columns.
  [[nodiscard]] virtual bool reads(Index /*term*/, Index /*column*/) const { return true; }
  /// Writes some of the terms for the rows x of the group's columns. Both are double, and x is
  /// column-major; so is the target, except for kernels.
  virtual void write(const MatrixView& x, Range terms, linalg::Scratch& scratch,
                     const linalg::Output& target) const = 0;
  /// The same from some rows of all the features, which the group's scales have yet to multiply.
  /// False, with nothing written, if the basis needs dense rows.
  virtual bool write_sparse(const data::Compressed& /*x*/, Range /*rows*/, Range /*terms*/,
                            const linalg::Output& /*target*/) const {
    return false;
  }
};

/// Throws InvalidInput if the group's numbers do not fit together. A group that is not
/// portable needs the processor's back end.
std::unique_ptr<Basis> make_basis(const TermGroup& group, const Backend& backend);
bool is_portable(const TermGroup& group);
bool is_sections(const TermGroup& group);

std::unique_ptr<Basis> polynomial_basis(const TermGroup& group, const Backend& backend);
std::unique_ptr<Basis> spline_basis(const TermGroup& group, const Backend& backend);
std::unique_ptr<Basis> fourier_basis(const TermGroup& group, const Backend& backend);
std::unique_ptr<Basis> section_basis(const TermGroup& group, const Backend& backend);
std::unique_ptr<Basis> sparse_section_basis(const TermGroup& group);
std::unique_ptr<Basis> custom_basis(const TermGroup& group, const Backend& backend);

// A group's numbers. These throw InvalidInput for one that is absent or out of range.
constexpr Index any_size = -1;
const MatrixXd& matrix_in(const TermGroup& group, const char* name, Index rows, Index cols);
double number_in(const TermGroup& group, const char* name);
Index whole_number_in(const TermGroup& group, const char* name, Index least, Index most);
inline MatrixXd number(double value) { return MatrixXd::Constant(1, 1, value); }

/// Throws InvalidInput unless there are columns, and all are among so many features.
void require_columns(const std::vector<Index>& columns, Index features);

/// Throws InvalidInput if a fit could not keep its vectors for so many terms.
void require_room_for_terms(double terms, const std::string& what, const char* advice);

inline Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>> on_host(const MatrixView& column_major) {
  return {linalg::doubles(column_major), column_major.rows, column_major.cols,
          Eigen::OuterStride<>(column_major.col_stride)};
}

}  // namespace ridgeback::features
