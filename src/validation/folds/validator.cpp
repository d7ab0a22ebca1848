#include "validation/folds/validator.hpp"

#include "ridgeback/error.hpp"

namespace ridgeback::engine {

Rows fold_rows(const Rows& rows, const Folds& folds, Index fold,
               std::vector<Index> Split::* part) try {
  return {rows.backend, rows.source->subset(folds.splits[fold].*part)};
} catch (const InvalidInput& fault) {
  throw InvalidInput("in the ", part == &Split::train ? "training" : "test", " rows of fold ",
                     fold + 1, " of ", folds.splits.size(), ", ", fault.what());
}

FoldScores side_by_side(const Backend& backend, Index count,
                        std::function<Averages(Index fold)> score) {
  return [&backend, count, score = std::move(score)](Range left) {
    if (count == 1) return std::vector{score(left.first)};
    std::vector<Averages> scores(std::min(count, left.size));
    backend.for_each(std::ssize(scores), backend.workers(),
                     [&](Index k, int) { scores[k] = score(left.first + k); });
    return scores;
  };
}

Curve validate_on_folds(const Rows& rows, const Folds& folds, const Tuning& tuning,
                        const FoldScores& scores_of) {
  const Index count = std::ssize(folds.splits);
  const auto weight_of = [&](Index fold) {
    if (!tuning.weigh_folds) return 1.0;
    if (!rows.weighted) return double(folds.splits[fold].test.size());
    const Rows test = fold_rows(rows, folds, fold, &Split::test);
    return test.total_weight * (test.weight_unit / rows.weight_unit);
  };
  Averages first;
  ErrorSums sums;
  double total = 0, squared = 0;
  for (Index fold = 0; fold < count;) {
    for (Averages& scores : scores_of({fold, count - fold})) {
      const double weight = weight_of(fold);
      total += weight;
      squared += weight * weight;
      if (fold++ == 0) {
        first = std::move(scores);
        sums.setZero(3 * first.means.rows(), first.means.cols());
        continue;
      }
      // The sums are about the first fold's scores, so that their squares do not cancel.
      const Index penalties = first.means.rows();
      over_columns(*rows.backend, sums.cols(), scores.means.size(), [&](Range targets) {
        const Index start = targets.first * penalties, cells = targets.size * penalties;
        Eigen::Map<Eigen::Array3Xd> triples(sums.data() + 3 * start, 3, cells);
        for (Index cell = 0; cell < cells; ++cell) {
          const double weighted = weight * (scores.means(start + cell) - first.means(start + cell));
          triples.col(cell) += Eigen::Array3d(weighted, weight * weighted, weighted * weighted);
        }
      });
    }
  }
  if (count > 1) {
    Averages found = average(*rows.backend, sums, count, total, squared);
    first.means += found.means;
    first.standard_errors = std::move(found.standard_errors);
  }
  return {.criterion = Criterion::folds,
          .scores = std::move(first.means),
          .standard_errors = std::move(first.standard_errors),
          .folds = count,
          .score = tuning.score};
}

MatrixXd predictions_by_row(const Folds& folds, Index rows, const std::vector<MatrixXd>& by_fold) {
  MatrixXd sums = MatrixXd::Zero(rows, by_fold.at(0).cols());
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(rows);
  for (std::size_t fold = 0; fold < by_fold.size(); ++fold) {
    const std::vector<Index>& test = folds.splits[fold].test;
    for (const Index row : test) ++counts[row];
    for (Index k = 0; k < sums.cols(); ++k) {
      for (Index i = 0; i < std::ssize(test); ++i) sums(test[i], k) += by_fold[fold](i, k);
    }
  }
  sums.array().colwise() /= (counts > 0).select(counts, NAN).eval();
  return sums;
}

}  // namespace ridgeback::engine
