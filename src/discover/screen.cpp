#include "discover/screen.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cpu_backend.hpp"
#include "terms/formula/basis/bands.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

constexpr Index wave_probes = 4, level_probes = 12;

/// The log evidence for independent scores of these squares having a common variance above 1. It is
/// continued below 0, so that the hopeless also have an order.
double gain_of(const Eigen::Ref<const MatrixXd>& squares) {
  if (squares.size() == 0) return -1;
  const double mean = squares.mean();
  return mean > 1 ? double(squares.size()) / 2 * (mean - 1 - std::log(mean)) : mean - 1;
}

MatrixXd inner(const MatrixXf& a, const MatrixXf& b, int threads) {
  MatrixXf result = MatrixXf::Zero(a.cols(), b.cols());
  if (result.size() > 0)
    linalg::make_cpu_backend(threads, {})->multiply(MatrixView(a).transposed(), b, result, false);
  return result.cast<double>();
}

Eigen::VectorXf standardised(const VectorXd& residuals) {
  return (residuals.stableNormalized() * std::sqrt(double(residuals.size()))).cast<float>();
}

}  // namespace

Screen::Screen(MarginMaker& maker, MarginValues& margins, const std::vector<Index>& columns) {
  const Index rows = margins.rows();
  std::vector<Eigen::VectorXf> found;
  for (const Index j : columns) {
    const table::Column& column = maker.schema().columns[j];
    const Expression variable{column.name};
    MatrixXd functions;
    if (is_ordered_.emplace_back(!column.is_category())) {
      const Values& waves = margins.of(*maker.waves(variable, 0));
      functions = waves.dense.middleCols(1, std::min(wave_probes, waves.width - 1));
    } else if (const auto common =
                   most_used(*make_product({{Factor::Kind::plain, {variable}}}, {false}, maker),
                             maker.sample(), level_probes)) {
      Values levels = common->on(margins);
      levels.make_dense();
      functions = levels.dense.rowwise() - levels.dense.colwise().mean();
    }
    for (Index k = 0; k < functions.cols(); ++k) {
      auto probe = functions.col(k);
      const double size = probe.norm();
      for (Index l = 0; l < k; ++l) probe -= probe.dot(functions.col(l)) * functions.col(l);
      if (probe.norm() > 1e-6 * size) {
        probe.normalize();
        found.push_back(standardised(probe));
      } else {
        probe.setZero();
      }
    }
    firsts_.push_back(std::ssize(found));
  }
  probes_.resize(rows, std::ssize(found));
  for (Index k = 0; k < probes_.cols(); ++k) probes_.col(k) = found[k];
}

VectorXd Screen::singles(const VectorXd& residuals) const {
  const VectorXd squares =
      inner(probes_, standardised(residuals), 1).cwiseAbs2() / double(residuals.size());
  VectorXd gains(is_ordered_.size());
  for (Index j = 0; j < gains.size(); ++j) {
    const auto own = squares.segment(firsts_[j], firsts_[j + 1] - firsts_[j]);
    gains[j] = std::max(gain_of(own), gain_of(own.head(std::min<Index>(own.size(), 1))));
  }
  return gains;
}

MatrixXd Screen::pairs(const VectorXd& residuals, const std::vector<Index>& chosen,
                       int threads) const {
  std::vector<Index> which, firsts{0};
  for (const Index j : chosen) {
    for (Index k = firsts_[j]; k < firsts_[j + 1]; ++k) which.push_back(k);
    firsts.push_back(std::ssize(which));
  }
  MatrixXf probes = probes_(Eigen::indexing::all, which);
  MatrixXf weighted = standardised(residuals).asDiagonal() * probes;
  const MatrixXd sums = inner(probes, weighted, threads);
  // Each sum over its own variance, which a few large residuals cannot fake.
  probes = probes.cwiseAbs2();
  weighted = weighted.cwiseAbs2();
  const MatrixXd squares =
      sums.array().square() / (inner(probes, weighted, threads).array() + 1e-3);
  MatrixXd gains(chosen.size(), chosen.size());
  for (Index a = 0; a < gains.rows(); ++a) {
    for (Index b = 0; b <= a; ++b) {
      const auto own =
          squares.block(firsts[a], firsts[b], firsts[a + 1] - firsts[a], firsts[b + 1] - firsts[b]);
      double best = gain_of(own);
      for (const Index first : {1, 2}) {
        const auto few = [&](Index j, Index size) {
          return is_ordered_[chosen[j]] ? std::min(first, size) : size;
        };
        best = std::max(best, gain_of(own.topLeftCorner(few(a, own.rows()), few(b, own.cols()))));
      }
      gains(a, b) = gains(b, a) = best;
    }
  }
  return gains;
}

}  // namespace ridgeback::formula
