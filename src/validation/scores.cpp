#include "validation/scores.hpp"

#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

auto part(const ErrorSums& sums, Index which) {
  return sums(Eigen::seqN(which, sums.rows() / 3, 3), Eigen::indexing::all).array();
}

/// The class is the target with the largest value or, for a single target, its sign.
template <class Row>
Index class_of(const Row& values) {
  Index largest = values.size() == 1 && values(0) > 0;
  if (values.size() > 1) values.maxCoeff(&largest);
  return largest;
}

}  // namespace

void over_columns(const Backend& backend, Index cols, Index cells,
                  const std::function<void(Range)>& body) {
  const int parts = static_cast<int>(std::clamp<Index>(cells >> 16, 1, backend.host_threads()));
  if (parts == 1) return body({0, cols});
  linalg::parallel_for(parts, parts, [&](Index part, int) {
    body({cols * part / parts, cols * (part + 1) / parts - cols * part / parts});
  });
}

Averages average(const Backend& backend, const ErrorSums& sums, Index count, double weight,
                 double squared_weight, const VectorXd& scales) {
  const Index penalties = sums.rows() / 3;
  Averages result{MatrixXd(penalties, sums.cols()), MatrixXd(penalties, sums.cols())};
  const double correction = count > 1 ? double(count) / double(count - 1) : 0;
  over_columns(backend, sums.cols(), result.means.size(), [&](Range targets) {
    for (Index k = targets.first; k < targets.first + targets.size; ++k) {
      const double scale = scales.size() > 0 ? scales[k] : 1;
      for (Index l = 0; l < penalties; ++l) {
        const double mean = sums(3 * l, k) / weight;
        const double scatter =
            sums(3 * l + 2, k) - mean * (2 * sums(3 * l + 1, k) - mean * squared_weight);
        result.means(l, k) = mean * scale;
        result.standard_errors(l, k) =
            std::sqrt(std::max(scatter, 0.0) * correction) * (scale / weight);
      }
    }
  });
  return result;
}

linalg::Loss loss_for(Score score) {
  if (score == Score::correlation) return linalg::Loss::products;
  return score == Score::absolute_error ? linalg::Loss::absolute : linalg::Loss::squared;
}

Averages Judged::scores(Score score, const ErrorSums& sums) const {
  const auto averaged = [&](const VectorXd& scales) {
    return average(*rows.backend, sums, rows.positive_rows, rows.total_weight,
                   rows.total_squared_weight, scales);
  };
  if (score == Score::squared_error || score == Score::absolute_error) {
    Averages result = averaged(score == Score::squared_error ? y.unit.cwiseAbs2() : y.unit);
    if (!std::isfinite(result.means.sum()))
      throw InvalidInput("the squared errors overflow; rescale y");
    return result;
  }
  if (rows.positive_rows < 2) {
    throw InvalidInput(
        "R² and correlation need 2 held-out rows or more in each fold, and one has 1; ",
        "use fewer folds, or score by the squared error");
  }
  const Columns own = measure(rows, Part::targets, true);
  const Eigen::ArrayXd deviation = own.deviation.cwiseProduct(own.unit).cwiseQuotient(y.unit);
  if (score == Score::r2) {
    Averages result = averaged((deviation > 0).select(deviation.square().inverse(), 1));
    // As in scikit-learn, a constant target scores 1 if it is hit exactly, and else 0.
    for (Index k = 0; k < deviation.size(); ++k) {
      if (deviation[k] == 0) result.means.col(k) = (result.means.col(k).array() > 0).cast<double>();
    }

    result.means.array() -= 1;
    return result;
  }
  Averages result = averaged({});
  // The sums are of c, cy and c², where c is minus the centred prediction.
  const Eigen::ArrayXd mean =
      ((own.shift - y.shift) + (own.offset - y.offset)).cwiseQuotient(y.unit);
  const Eigen::ArrayXXd c = result.means, squares = part(sums, 2) / rows.total_weight;
  const Eigen::ArrayXXd covariance =
      part(sums, 1) / rows.total_weight - c.rowwise() * mean.transpose();
  const Eigen::ArrayXXd variance = squares - c.square();
  const Eigen::ArrayXXd scales = variance.max(0.0).sqrt().rowwise() * deviation.transpose();
  result.means = (scales > 0 && variance > 1e-12 * squares).select(covariance / scales, 0);
  result.standard_errors.setZero();
  return result;
}

Averages Judged::scores_of_errors(Score score, MatrixXd errors) const {
  const Backend& host = linalg::plain_backend(Device::cpu);
  const Range all{0, rows.rows};
  const Index targets = rows.targets, penalties = errors.cols() / targets;
  Reader reader(rows);
  const MatrixXd observed = rows.backend->download(reader.read(Part::targets, all, {0, targets}));
  const VectorXd weights = reader.weights_on_host(all);
  if (score == Score::accuracy) {
    MatrixXd wrong(rows.rows, penalties);
    Eigen::RowVectorXd predicted;
    for (Index l = 0; l < penalties; ++l) {
      for (Index i = 0; i < rows.rows; ++i) {
        predicted = observed.row(i) -
                    errors.block(i, l * targets, 1, targets).cwiseProduct(y.unit.transpose());
        wrong(i, l) = double(class_of(predicted) != class_of(observed.row(i)));
      }
    }
    ErrorSums sums = ErrorSums::Zero(3 * penalties, 1);
    host.score(
        {.corrections = linalg::strided(wrong), .weights = weights.data(), .sums = sums.data()});
    Averages result = average(host, sums.replicate(1, targets), rows.positive_rows,
                              rows.total_weight, rows.total_squared_weight);
    result.means.array() -= 1;
    return result;
  }
  const MatrixXd centred =
      ((observed.rowwise() - y.shift.transpose()).rowwise() - y.offset.transpose()) *
      y.unit.cwiseInverse().asDiagonal();
  errors -= centred.replicate(1, penalties);
  ErrorSums sums = ErrorSums::Zero(3 * penalties, targets);
  host.score({.y = linalg::strided(centred),
              .corrections = linalg::strided(errors),
              .targets = targets,
              .weights = weights.data(),
              .sums = sums.data(),
              .loss = loss_for(score)});
  return scores(score, sums);
}

}  // namespace ridgeback::engine
