#include "fit/bands.hpp"

#include "linalg/products.hpp"

namespace ridgeback::engine {

Bands uncompressed(const MatrixXd& filter) {
  return {{{{0, filter.rows()}, {0, filter.cols()}}}, filter, {}};
}

Bands compress(const MatrixXd& filter, const VectorXd& importance,
               const std::function<double(Range)>& tolerance_for) {
  const Index size = filter.rows(), penalties = filter.cols();
  // Narrower bands have lower ranks, but each profile costs a row of the mixture.
  const Index count = std::clamp<Index>(size / (2 * penalties + 60), 1, 8);
  // Edges on multiples of 16 keep the bands' products aligned.
  const auto edge = [&](Index b) { return b == count ? size : (size * b / count + 8) / 16 * 16; };
  Bands result{.profiles = MatrixXd::Zero(size, penalties), .mixing = MatrixXd(0, penalties)};
  Index work = 0, widest = 0;
  for (Index b = 0; b < count; ++b) {
    const Range directions{edge(b), edge(b + 1) - edge(b)};
    MatrixXd rest = filter.middleRows(directions.first, directions.size);
    const VectorXd largest = rest.cwiseAbs().colwise().maxCoeff().cwiseMax(0x1p-1000);
    VectorXd weights = importance.segment(directions.first, directions.size);
    weights = (weights / weights.minCoeff()).cwiseMin(1e6).eval();
    rest = weights.asDiagonal() * rest * largest.cwiseInverse().asDiagonal();
    bool graded = false;
    const auto svd = linalg::svd(rest, graded);
    const double tolerance = tolerance_for(directions);
    Index rank = 0;
    for (; rank < svd.values.size() && rest.cwiseAbs().maxCoeff() > tolerance; ++rank) {
      rest.noalias() -= svd.values[rank] * svd.left.col(rank) * svd.right.col(rank).transpose();
    }
    const Range terms{result.mixing.rows(), rank};
    result.profiles.block(directions.first, 0, directions.size, rank) =
        weights.cwiseInverse().asDiagonal() * svd.left.leftCols(rank) *
        svd.values.head(rank).asDiagonal();
    result.mixing.conservativeResize(terms.first + rank, Eigen::NoChange);
    result.mixing.bottomRows(rank) = svd.right.leftCols(rank).transpose() * largest.asDiagonal();
    result.bands.push_back({directions, terms});
    work += rank * (directions.size + penalties + 16);
    widest = std::max(widest, rank);
  }
  if (work >= size * penalties) return uncompressed(filter);
  result.profiles.conservativeResize(Eigen::NoChange, widest);
  return result;
}

}  // namespace ridgeback::engine
