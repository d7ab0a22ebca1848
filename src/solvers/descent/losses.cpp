#include "solvers/descent/losses.hpp"

#include "linalg/blas.hpp"
#include "linalg/kernels/kernels.hpp"

namespace ridgeback::engine {
namespace {

/// Keeps start − M·u, for a column-major M.
class KeptVector : public Loss {
 public:
  KeptVector(const MatrixView& matrix, VectorXd start) : start_(std::move(start)), view_(matrix) {}

  void reset(const VectorXd& u) override {
    kept_ = start_;
    for (Index j = 0; j < u.size(); ++j) {
      if (u[j] != 0) move(j, u[j]);
    }
  }
  void move(Index j, double step) final {
    const double factor = -step;
    kernels_.transform(linalg::strided(view_.middle_cols(j, 1)),
                       {.column_scale = &factor, .store = Transform::Store::add},
                       linalg::strided(kept_));
  }
  [[nodiscard]] double move_cost() const override { return double(view_.rows); }

 protected:
  [[nodiscard]] auto matrix() const {
    return MatrixXd::Map(doubles(view_), view_.rows, view_.cols,
                         Eigen::OuterStride<>(view_.col_stride));
  }

  VectorXd start_, kept_;

 private:
  MatrixView view_;
  const linalg::Kernels& kernels_ = linalg::kernels();
};

class GramLoss final : public KeptVector {
 public:
  GramLoss(const MatrixView& gram, VectorXd right, double squared_target)
      : KeptVector(gram, std::move(right)), squared_target_(squared_target) {}

  [[nodiscard]] double correlation(Index j) const override { return kept_[j]; }
  [[nodiscard]] double squared_residual(const VectorXd& u) const override {
    return std::max(squared_target_ - u.dot(start_ + kept_), 0.0);
  }
  [[nodiscard]] bool keeps_correlations() const override { return true; }
  [[nodiscard]] double solve_cost(double columns) const override {
    return columns * columns * columns / 6;
  }
  double solve(const std::vector<Index>& columns, const VectorXd& ridge,
               VectorXd& right) const override {
    const Index size = std::ssize(columns);
    MatrixXd curvature(size, size);
    for (Index k = 0; k < size; ++k) {
      const double* products = &matrix()(0, columns[k]);
      for (Index i = k; i < size; ++i) curvature(i, k) = products[columns[i]];
    }
    curvature.diagonal() += ridge;
    return solve_definite(std::move(curvature), right);
  }

 private:
  double squared_target_;
};

class DenseLoss final : public KeptVector {
 public:
  using KeptVector::KeptVector;

  [[nodiscard]] double correlation(Index j) const override { return matrix().col(j).dot(kept_); }
  [[nodiscard]] double squared_residual(const VectorXd& /*u*/) const override {
    return kept_.squaredNorm();
  }
  [[nodiscard]] double solve_cost(double columns) const override {
    const double order = std::min(columns, move_cost());
    return order * (columns * move_cost() / 2 + order * order / 6);
  }
  double solve(const std::vector<Index>& columns, const VectorXd& ridge,
               VectorXd& right) const override {
    MatrixXd a = matrix()(Eigen::indexing::all, columns);
    if (a.cols() <= a.rows()) {
      MatrixXd curvature = ridge.asDiagonal();
      linalg::blas::syrk(a, 1, curvature);
      return solve_definite(std::move(curvature), right);
    }
    // Woodbury's identity: with S = diag(ridge)^−½ and B = AS, the inverse is
    // S(I − Bᵀ(I + BBᵀ)⁻¹B)S. The floor only makes the step a little cautious.
    const VectorXd scales = ridge.cwiseMax(1e-11).cwiseSqrt().cwiseInverse();
    a *= scales.asDiagonal();
    right.array() *= scales.array();
    MatrixXd outer = MatrixXd::Identity(a.rows(), a.rows());
    linalg::blas::syrk(a.transpose(), 1, outer);
    VectorXd image = a * right;
    const double condition = solve_definite(std::move(outer), image);
    right = scales.cwiseProduct(right - a.transpose().lazyProduct(image));
    return condition;
  }
};

/// Centring would touch every row, so its share of the residual is one number: with q = √(w/W),
/// rᵢ = keptᵢ/qᵢ + qᵢ·lift. With an intercept qᵀr = 0, and without one the centres are 0.
class SparseLoss final : public Loss {
 public:
  SparseLoss(const ScaledDesign& design, const std::vector<Index>& terms, const VectorXd& target)
      : columns_(*design.sparse(SparseView::Format::csc)),
        x_(design.scaling.x),
        terms_(terms),
        roots_(design.root_shares),
        target_(target),
        shares_(design.rows.weighted ? VectorXd(roots_.cwiseAbs2()) : VectorXd()) {
    for (const Index term : terms)
      entries_ += double(columns_.entries(term)) / double(terms.size());
  }

  void reset(const VectorXd& u) override {
    kept_ = roots_.cwiseProduct(target_);
    lift_ = 0;
    for (Index j = 0; j < u.size(); ++j) {
      if (u[j] != 0) move(j, u[j]);
    }
  }
  void move(Index j, double step) override {
    const Index term = terms_[j];
    const double factor = step * x_.inverse_spreads[term];
    lift_ += factor * x_.centres[term];
    double* kept = kept_.data();
    if (shares_.size() > 0) {
      columns_.for_each(term, [&](Index i, double x) { kept[i] -= factor * x * shares_[i]; });
    } else {
      const double even = factor * roots_[0] * roots_[0];
      columns_.for_each(term, [=](Index i, double x) { kept[i] -= even * x; });
    }
  }
  [[nodiscard]] double correlation(Index j) const override {
    const Index term = terms_[j];
    double sum = lift_ * x_.centres[term];
    columns_.for_each(term, [&](Index i, double x) { sum += x * kept_[i]; });
    return sum * x_.inverse_spreads[term];
  }
  [[nodiscard]] double squared_residual(const VectorXd& /*u*/) const override {
    const auto q = roots_.array();
    return (q > 0).select(kept_.array() / q + q * lift_, 0).square().sum();
  }
  [[nodiscard]] double move_cost() const override { return entries_; }
  [[nodiscard]] double solve_cost(double columns) const override {
    return columns * columns * (columns / 6 + 10 * entries_ * entries_ / double(roots_.size()));
  }
  double solve(const std::vector<Index>& columns, const VectorXd& ridge,
               VectorXd& right) const override {
    const Index size = std::ssize(columns);
    MatrixXd curvature(size, size);
    VectorXd centres(size);
    // Each row keeps a list of the entries that the columns so far have in it.
    struct Entry {
      Index column, previous;
      double value;
    };
    std::vector<Entry> entries;
    std::vector<Index> latest(roots_.size(), -1);
    for (Index k = size - 1; k >= 0; --k) {
      const Index term = terms_[columns[k]];
      centres[k] = x_.centres[term] * x_.inverse_spreads[term];
      curvature.col(k).tail(size - k) = -centres[k] * centres.tail(size - k);
      columns_.for_each(term, [&](Index i, double x) {
        const double value = x * x_.inverse_spreads[term] * roots_[i];
        entries.push_back({k, std::exchange(latest[i], std::ssize(entries)), value});
        for (Index e = latest[i]; e >= 0; e = entries[e].previous)
          curvature(entries[e].column, k) += value * entries[e].value;
      });
    }
    curvature.diagonal() += ridge;
    return solve_definite(std::move(curvature), right);
  }

 private:
  const data::Compressed& columns_;
  const Scaling::Side& x_;
  const std::vector<Index>& terms_;
  const VectorXd& roots_;
  const VectorXd& target_;
  VectorXd shares_, kept_;
  double lift_ = 0;
  double entries_ = 0;  // In a column, on average.
};

}  // namespace

std::unique_ptr<Loss> gram_loss(const MatrixView& gram, VectorXd right, double squared_target) {
  return std::make_unique<GramLoss>(gram, std::move(right), squared_target);
}

std::unique_ptr<Loss> dense_loss(const MatrixView& columns, const VectorXd& target) {
  return std::make_unique<DenseLoss>(columns, target);
}

std::unique_ptr<Loss> sparse_loss(const ScaledDesign& design, const std::vector<Index>& terms,
                                  const VectorXd& target) {
  return std::make_unique<SparseLoss>(design, terms, target);
}

}  // namespace ridgeback::engine
