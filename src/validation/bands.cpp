#include "validation/bands.hpp"

#include "linalg/products.hpp"

namespace ridgeback::engine {

Bands uncompressed(const MatrixXd& filter) {
  return {{{{0, filter.rows()}, {0, filter.cols()}}}, filter, {}};
}

namespace {

/// A band of the filter as left·right.
struct Piece {
  Range directions;
  MatrixXd left, right;

  [[nodiscard]] Index rank() const { return left.cols(); }
  /// For each row and target: its products, their share of the mixture, and their overhead.
  [[nodiscard]] Index work() const { return rank() * (directions.size + right.cols() + 16); }
};

struct Compressor {
  const MatrixXd& filter;
  const VectorXd& importance;
  const std::function<double(Range)>& tolerance_for;

  [[nodiscard]] Piece piece(Range directions) const {
    MatrixXd rest = filter.middleRows(directions.first, directions.size);
    const VectorXd largest = rest.cwiseAbs().colwise().maxCoeff().cwiseMax(0x1p-1000);
    VectorXd weights = importance.segment(directions.first, directions.size);
    weights /= weights.minCoeff();
    rest = weights.asDiagonal() * rest * largest.cwiseInverse().asDiagonal();
    bool graded = false;
    const auto svd = linalg::svd(rest, graded);
    const double tolerance = tolerance_for(directions);
    Index rank = 0;
    for (; rank < svd.values.size() && rest.cwiseAbs().maxCoeff() > tolerance; ++rank) {
      rest.noalias() -= svd.values[rank] * svd.left.col(rank) * svd.right.col(rank).transpose();
    }
    return {directions,
            weights.cwiseInverse().asDiagonal() * svd.left.leftCols(rank) *
                svd.values.head(rank).asDiagonal(),
            svd.right.leftCols(rank).transpose() * largest.asDiagonal()};
  }

  /// Adds a piece, or its parts if they take less work. Eigenvalues thin out towards the ends of
  /// the spectrum, so a band of high rank does best to lose the one or the other end.
  void add(Piece whole, Index usual_rank, std::vector<Piece>& pieces) const {
    const auto [first, size] = whole.directions;
    const Index end = (size / 4 + 8) / 16 * 16;
    if (whole.rank() > usual_rank && size >= 48) {
      const Index cut = 2 * first < filter.rows() - size ? end : (size - end) / 16 * 16;
      Piece upper = piece({first, cut}), lower = piece({first + cut, size - cut});
      if (upper.work() + lower.work() < whole.work()) {
        add(std::move(upper), usual_rank, pieces);
        add(std::move(lower), usual_rank, pieces);
        return;
      }
    }
    pieces.push_back(std::move(whole));
  }
};

}  // namespace

Bands compress(const MatrixXd& filter, const VectorXd& importance,
               const std::function<double(Range)>& tolerance_for) {
  const Index size = filter.rows(), penalties = filter.cols();
  // Narrower bands have lower ranks, but each profile costs a row of the mixture.
  const Index count = std::clamp<Index>(size / (2 * penalties + 60), 1, 8);
  // Edges on multiples of 16 keep the bands' products aligned.
  const auto edge = [&](Index b) { return b == count ? size : (size * b / count + 8) / 16 * 16; };
  const Compressor compressor{filter, importance, tolerance_for};
  std::vector<Piece> even, pieces;
  // A band's error is relative to its largest entries, so its directions matter about alike.
  const auto are_alike = [&](Index i, Index j) {
    return std::max(importance[i], importance[j]) <= 1e6 * std::min(importance[i], importance[j]);
  };
  for (Index b = 0; b < count; ++b) {
    for (Index first = edge(b), end = first; first < edge(b + 1); first = end) {
      ++end;
      while (end < edge(b + 1) && are_alike(first, end)) ++end;
      even.push_back(compressor.piece({first, end - first}));
    }
  }
  Index usual_rank = penalties;
  for (const Piece& piece : even) {
    if (2 * count * piece.directions.size >= size) usual_rank = std::min(usual_rank, piece.rank());
  }
  for (Piece& piece : even) compressor.add(std::move(piece), usual_rank, pieces);

  Bands result{.profiles = MatrixXd::Zero(size, penalties), .mixing = MatrixXd(0, penalties)};
  Index work = 0, widest = 0;
  for (const Piece& piece : pieces) {
    const Range terms{result.mixing.rows(), piece.rank()};
    result.profiles.block(piece.directions.first, 0, piece.directions.size, terms.size) =
        piece.left;
    result.mixing.conservativeResize(terms.first + terms.size, Eigen::NoChange);
    result.mixing.bottomRows(terms.size) = piece.right;
    result.bands.push_back({piece.directions, terms});
    work += piece.work();
    widest = std::max(widest, terms.size);
  }
  if (work >= size * penalties) return uncompressed(filter);
  result.profiles.conservativeResize(Eigen::NoChange, widest);
  return result;
}

}  // namespace ridgeback::engine
