#include "validation/groups/group_kernels.hpp"

#include <cmath>
#include <map>

#include "data/memory.hpp"
#include "system/columns.hpp"

namespace ridgeback::engine {

GroupKernels::GroupKernels(const Backend& backend, std::vector<Index> group_of_terms, Index groups,
                           Index order)
    : backend_(backend),
      group_of_terms_(std::move(group_of_terms)),
      sizes_(VectorXd::Zero(groups)),
      groups_(groups) {
  for (const Index group : group_of_terms_) {
    if (group >= 0) ++sizes_[group];
  }
  data::require_memory(8 * double(order) * sizes_.cwiseMin(double(order)).sum(),
                       "the products of " + std::to_string(groups) + " groups",
                       "use fewer groups or rows");
  Index rows = 0;
  for (Index g = 0; g < groups; ++g) {
    if (sizes_[g] > double(order)) {
      groups_[g].half.setZero(order, order);
    } else {
      groups_[g].rows.first = std::exchange(rows, rows + Index(sizes_[g]));
    }
  }
  narrow_ = backend.matrix(rows, order);
}

void GroupKernels::add(const MatrixView& terms) {
  if (order() == 0) return;
  std::map<Index, std::vector<Index>> members;
  for (Index j = 0; j < terms.rows; ++j) members[group_of_terms_[added_++]].push_back(j);
  members.erase(-1);
  Scratch scratch;
  for (const auto& [g, rows] : members) {
    Group& group = groups_[g];
    const Index count = std::ssize(rows);
    if (group.half.size() == 0) {
      backend_.gather(terms, rows.data(),
                      narrow_.middle_rows(group.rows.first + group.rows.size, count));
      group.rows.size += count;
      continue;
    }
    const MatrixView own = scratch.get(backend_, count, order(), float64, linalg::order_of(terms));
    backend_.gather(terms, rows.data(), own);
    group.half.diagonal() *= 2;
    backend_.add_gram(own, 1, group.half, {});
    group.half.diagonal() /= 2;
  }
}

Array GroupKernels::sum(const VectorXd& variances) const {
  Array total = backend_.zeros(order(), order());
  Eigen::Map<MatrixXd> entries(doubles(total), order(), order());
  const Array scaled = backend_.matrix(narrow_.rows, order());
  Index used = 0;
  for (Index g = 0; g < variances.size(); ++g) {
    const auto& [rows, half] = groups_[g];
    if (variances[g] == 0) continue;
    if (half.size() > 0) entries.triangularView<Eigen::Lower>() += variances[g] * half;
    const VectorXd deviations = VectorXd::Constant(rows.size, std::sqrt(variances[g]));
    backend_.transform(narrow_.middle_rows(rows.first, rows.size), {.row_scale = deviations.data()},
                       scaled.middle_rows(used, rows.size));
    used += rows.size;
  }
  entries.diagonal() *= 2;
  backend_.add_gram(scaled.middle_rows(0, used), 1, total, {});
  return total;
}

MatrixXd GroupKernels::forms(const MatrixView& vectors) const {
  MatrixXd result(groups_.size(), vectors.cols);
  const Array images = backend_.product(narrow_, vectors);
  const MatrixXd own = backend_.download(vectors);
  MatrixXd image(own.rows(), own.cols());
  for (Index g = 0; g < result.rows(); ++g) {
    const auto& [rows, half] = groups_[g];
    if (half.size() == 0) {
      result.row(g) = column_sums(backend_, images.middle_rows(rows.first, rows.size)).col(1);
      continue;
    }
    // By panels, which pass over most of the zeros.
    const Index panel = std::max<Index>(96, order() / 8);
    for (Index first = 0; first < order(); first += panel) {
      const Index rows_here = std::min(panel, order() - first), end = first + rows_here;
      backend_.multiply(half.block(first, 0, rows_here, end), own.topRows(end),
                        image.middleRows(first, rows_here), false);
    }
    result.row(g) = 2 * image.cwiseProduct(own).colwise().sum().cwiseMax(0.0);
  }
  return result;
}

VectorXd GroupKernels::traces(const MatrixXd& p) const {
  MatrixXd image(narrow_.rows, order());
  backend_.multiply(narrow_, p, image, false);
  image.array() *= Eigen::ArrayXXd::Map(doubles(narrow_), narrow_.rows, order());
  VectorXd result(groups_.size());
  for (Index g = 0; g < result.size(); ++g) {
    const auto& [rows, half] = groups_[g];
    result[g] = half.size() > 0 ? 2 * half.cwiseProduct(p).sum()
                                : image.middleRows(rows.first, rows.size).sum();
  }
  return result;
}

MatrixXd GroupKernels::moments() const {
  MatrixXd result(groups_.size(), 2);
  for (Index g = 0; g < result.rows(); ++g) {
    const Range rows = groups_[g].rows;
    // Φ_gᵀΦ_g has the same moments.
    MatrixXd small = MatrixXd::Zero(rows.size, rows.size);
    backend_.add_gram(narrow_.middle_rows(rows.first, rows.size).transposed(), 1, small, {});
    small.diagonal() /= 2;
    const MatrixXd& half = rows.size > 0 ? small : groups_[g].half;
    result.row(g) << 2 * half.trace(), 2 * (half.squaredNorm() + half.diagonal().squaredNorm());
  }
  return result;
}

}  // namespace ridgeback::engine
