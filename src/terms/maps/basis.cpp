#include "terms/maps/basis.hpp"

#include <array>
#include <cmath>

#include "data/memory.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "terms/maps/sections.hpp"

namespace ridgeback::features {

const char* name_of(Kernel::Kind kind) {
  constexpr std::array names{"linear", "polynomial", "rbf", "laplacian", "precomputed"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_sections(const TermGroup& group) { return group.kind.ends_with(" kernel"); }

bool is_portable(const TermGroup& group) {
  return (is_sections(group) && !has_sparse_centres(group)) || group.kind == "fourier";
}

std::unique_ptr<Basis> make_basis(const TermGroup& group, const Backend& backend) {
  if (is_sections(group))
    return has_sparse_centres(group) ? sparse_section_basis(group) : section_basis(group, backend);
  if (group.kind == "polynomial") return polynomial_basis(group, backend);
  if (group.kind == "splines") return spline_basis(group, backend);
  if (group.kind == "fourier") return fourier_basis(group, backend);
  if (group.kind == "custom") return custom_basis(group, backend);
  throw InvalidInput("a group of terms is of an unknown kind");
}

const MatrixXd& matrix_in(const TermGroup& group, const char* name, Index rows, Index cols) {
  const auto found = group.numbers.find(name);
  if (found == group.numbers.end()) throw InvalidInput("the ", group.kind, " terms have no ", name);
  const MatrixXd& matrix = found->second;
  if (matrix.size() == 0 || (rows != any_size && matrix.rows() != rows) ||
      (cols != any_size && matrix.cols() != cols)) {
    throw InvalidInput("the ", group.kind, " terms cannot use ", name, " of shape ", matrix.rows(),
                       " × ", matrix.cols());
  }
  return matrix;
}

double number_in(const TermGroup& group, const char* name) {
  return matrix_in(group, name, 1, 1)(0);
}

Index whole_number_in(const TermGroup& group, const char* name, Index least, Index most) {
  const double value = number_in(group, name);
  if (!(value >= double(least) && value <= double(most) && value == std::floor(value))) {
    throw InvalidInput("the ", group.kind, " terms' ", name, " is ", value,
                       "; give a whole number from ", least, " to ", most);
  }
  return static_cast<Index>(value);
}

void require_columns(const std::vector<Index>& columns, Index features) {
  if (columns.empty()) throw InvalidInput("a group of terms has no columns");
  for (const Index column : columns) {
    if (column >= 0 && column < features) continue;
    throw InvalidInput("the feature map uses column ", column, ", but X has columns 0 to ",
                       features - 1);
  }
}

void require_room_for_terms(double terms, const std::string& what, const char* advice) {
  constexpr double bytes_a_term = 512;  // Coefficients, centres, scales and a few rows.
  data::require_memory(bytes_a_term * terms,
                       report::join("the ", report::general(terms, 15), " terms of ", what),
                       advice);
}

}  // namespace ridgeback::features
