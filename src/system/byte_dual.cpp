#include "system/byte_dual.hpp"

#include <cmath>

#include "linalg/byte_gram.hpp"

namespace ridgeback::engine {
namespace {

using Triangle = Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>>;

/// Subtracts from every row the point that the system does. That is Σ aᵢxᵢ with Σ aᵢ = 1, so its
/// products follow from the rows' own; see System::reflected.
void centre_products(const System& system, const VectorXd& roots, Triangle products) {
  using Long = Eigen::ArrayX<long double>;
  const Index rows = products.rows();
  const long double q = roots[rows - 1] / std::sqrt(system.rows.total_weight);
  Long a = roots.cast<long double>().array().square();
  a /= a.sum() * (1 + q);
  a[rows - 1] += q / (1 + q);
  Long shares = Long::Zero(rows);
  for (Index j = 0; j < rows; ++j) {
    const Long column = products.col(j).tail(rows - j).cast<long double>();
    shares[j] += (column * a.tail(rows - j)).sum();
    shares.tail(rows - j - 1) += column.tail(rows - j - 1) * a[j];
  }
  shares -= (shares * a).sum() / 2;
  for (Index j = 0; j < rows; ++j) {
    auto column = products.col(j).tail(rows - j).array();
    column = (column.cast<long double>() - shares.tail(rows - j) - shares[j]).cast<double>();
  }
}

}  // namespace

Array byte_gram_of_rows(const System& system) {
  using enum NarrowView::Type;
  const Rows& rows = system.rows;
  const Backend& backend = system.backend();
  const NarrowView* x = rows.source->narrow_terms();
  // Unsigned bytes are shifted into the signed range, which only an intercept takes up.
  if (x == nullptr || !(x->type == int8 || (x->type == uint8 && system.objective.fit_intercept)) ||
      backend.device() != Device::cpu || !linalg::multiplies_bytes() ||
      system.covariates.span.cols > 32)
    return {};
  const Eigen::ArrayXd scales = system.term_metric.cwiseQuotient(system.x.unit);
  const double scale = scales.maxCoeff();
  if (!(scale > 0) || !(scales == 0 || scales == scale).all()) return {};
  const Eigen::ArrayX<std::uint8_t> masks = (scales > 0).cast<std::uint8_t>() * 255;
  const std::uint8_t flip = x->type == uint8 ? 128 : 0;
  const Array all = linalg::byte_gram(
      backend, rows.rows, rows.terms, [&](Index row, Range terms, std::int8_t* target) {
        const Index stride = x->col_stride;
        const auto* from = static_cast<const std::uint8_t*>(x->data) +
                           rows.source->original_row(row) * x->row_stride + terms.first * stride;
        const std::uint8_t *mask = masks.data() + terms.first, sign = flip;
        for (Index j = 0; j < terms.size; ++j)
          target[j] = static_cast<std::int8_t>((from[j * stride] ^ sign) & mask[j]);
      });

  const Index order = system.order();
  const VectorXd roots = system.host_roots();
  Triangle products(doubles(all), rows.rows, rows.rows, all.col_stride);
  const double raw = scale * scale * products.diagonal().dot(roots.cwiseAbs2());
  if (system.objective.fit_intercept) centre_products(system, roots, products);
  auto gram = products.topLeftCorner(order, order);
  for (Index j = 0; j < order; ++j)
    gram.col(j).tail(order - j).array() *=
        scale * scale * roots[j] * roots.segment(j, order - j).array();
  const double centred = gram.trace();
  if (!system.covariates.span.empty()) {
    // (I − QQᵀ)K(I − QQᵀ) = K − QVᵀ − VQᵀ, with V = KQ − Q(QᵀKQ)/2.
    const MatrixXd q = backend.download(system.covariates.span);
    MatrixXd v = MatrixXd::Zero(order, q.cols());
    const MatrixView lower = all.block(0, 0, order, order);
    backend.multiply(lower, q, v, false);
    backend.multiply(lower.transposed(), q, v, true);
    v -= gram.diagonal().asDiagonal() * q;
    v -= q.lazyProduct(MatrixXd(q.transpose().lazyProduct(v) / 2)).eval();
    for (Index j = 0; j < order; ++j) {
      for (Index k = 0; k < q.cols(); ++k)
        gram.col(j).tail(order - j) -=
            q.col(k).tail(order - j) * v(j, k) + v.col(k).tail(order - j) * q(j, k);
    }
  }
  if (!(raw < 1000 * centred && centred < 4 * gram.trace())) return {};
  return {all.block(0, 0, order, order), all.owner};
}

}  // namespace ridgeback::engine
