// Probabilities from scores. The logits are linear in g's slopes, so the likelihood is concave.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/backend.hpp"
#include "ridgeback/classifier.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int pieces = Calibration::pieces;
using Knots = Eigen::Matrix<double, pieces - 1, 1>;
using Slopes = Eigen::Matrix<double, pieces, 1>;
using Square = Eigen::Matrix<double, pieces, pieces>;

/// The part of the way from 0 to each score that lies in a piece: g is these times the slopes.
template <class Scores>
auto lengths(const Scores& scores, const Knots& knots, int piece) {
  constexpr double far = std::numeric_limits<double>::infinity();
  const double low = piece > 0 ? knots[piece - 1] : -far;
  const double high = piece + 1 < pieces ? knots[piece] : far;
  return scores.max(low).min(high) - std::clamp(0.0, low, high);
}

/// A column for each class; a single score gets a 0 as its rival.
ArrayXXd by_class(const MatrixXd& scores) {
  ArrayXXd all = ArrayXXd::Zero(scores.rows(), std::max<Index>(scores.cols(), 2));
  all.rightCols(scores.cols()) = scores;
  return all;
}

/// Turns each row of logits into probabilities, and returns the logarithms of their normalisers.
ArrayXd softmax(ArrayXXd& logits) {
  const ArrayXd largest = logits.rowwise().maxCoeff();
  logits.colwise() -= largest;
  linalg::plain_backend(Device::cpu)
      .apply(logits, {.function = linalg::Pointwise::Function::exponential});
  const ArrayXd sums = logits.rowwise().sum();
  logits.colwise() *= sums.inverse().eval();
  return largest + sums.log();
}

MatrixXd class_probabilities(const MatrixXd& scores, const Knots& knots, const Slopes& slopes) {
  const ArrayXXd all = by_class(scores);
  ArrayXXd logits = ArrayXXd::Zero(all.rows(), all.cols());
  for (int j = 0; j < pieces; ++j) logits += slopes[j] * lengths(all, knots, j);
  softmax(logits);
  return logits;
}

/// The rows to learn from.
struct Sample {
  ArrayXXd scores;  ///< Each row's own class comes first.
  ArrayXd shares;   ///< Their sum is 1.
  double count;     ///< Weights count as repeats, but no row counts for less than 1 on average.
  double mean, deviation;  ///< Of the scores.
};

/// A few slopes need no more than some thousand rows, so large classes are thinned evenly.
Sample sample_of(const MatrixXd& scores, const MatrixXd& targets, const VectorXd& weights) {
  const Index classes = std::max<Index>(scores.cols(), 2);
  const Index most = std::max<Index>(20, 50'000 / (classes * classes));
  const MatrixXd labels = decide(targets, false);
  std::vector<std::vector<Index>> members(classes);
  for (Index row = 0; row < scores.rows(); ++row) {
    if (weights[row] > 0 && scores.row(row).allFinite())
      members[static_cast<Index>(labels(row))].push_back(row);
  }
  Sample sample{};
  std::vector<Index> kept;
  VectorXd shares(scores.rows());
  for (Index k = 0; k < classes; ++k) {
    const Index size = std::ssize(members[k]), taken = std::min(size, most);
    sample.count += double(size);
    for (Index i = 0; i < taken; ++i) {
      const Index row = members[k][i * size / taken];
      shares[std::ssize(kept)] = weights[row] * double(size) / double(taken);
      kept.push_back(row);
    }
  }
  if (kept.empty()) {
    throw InvalidInput("no row of positive weight has a held-out score to calibrate on; use folds ",
                       "that test such rows");
  }
  const double total = shares.head(std::ssize(kept)).sum();
  sample.scores = by_class(scores(kept, Eigen::indexing::all));
  sample.shares = shares.head(std::ssize(kept)) / total;
  const ArrayXXd given = sample.scores.rightCols(scores.cols());
  sample.mean = (sample.shares * given.rowwise().mean()).sum();
  sample.deviation =
      std::sqrt((sample.shares * (given - sample.mean).square().rowwise().mean()).sum());
  for (Index i = 0; i < std::ssize(kept); ++i)
    std::swap(sample.scores(i, 0), sample.scores(i, static_cast<Index>(labels(kept[i]))));
  sample.count = std::clamp(total, sample.count, 1e3 * sample.count);
  return sample;
}

/// A function's value and first two derivatives at a point.
struct Quadratic {
  double value;
  Slopes gradient;
  Square hessian;
};

/// The mean cross-entropy, for slopes in logits per `unit` of score. Each class gets one imagined
/// row (Laplace's rule), which keeps separable classes finite, and a prior of deviation ½ on the
/// change of slope at each knot keeps g near a line until the data say otherwise.
Quadratic loss(const Sample& sample, const Knots& knots, double unit, const Slopes& slopes) {
  const Index classes = sample.scores.cols(), rivals = classes - 1;
  const double imagined = 1 / (sample.count + double(classes));
  Square prior = 1e-4 * Square::Identity();
  for (int j = 0; j + 1 < pieces; ++j) {
    const Slopes change = Slopes::Unit(j) - Slopes::Unit(j + 1);
    prior += 4 * change * change.transpose();
  }
  prior /= sample.count;
  Quadratic sum{slopes.dot(prior * slopes) / 2, prior * slopes, prior};
  const linalg::Backend& host = linalg::plain_backend(Device::cpu);
  const Index block = std::max<Index>(1024 / classes, 8);
  for (Index first = 0; first < sample.scores.rows(); first += block) {
    const Index rows = std::min(block, sample.scores.rows() - first);
    const auto scores = sample.scores.middleRows(first, rows);
    const auto shares = sample.shares.segment(first, rows);
    // From the row's own score to each rival's, piece by piece.
    ArrayXXd ways(rows, rivals * pieces), p = ArrayXXd::Zero(rows, classes);
    const auto way = [&](Index j) { return ways.middleCols(j * rivals, rivals); };
    Slopes observed;
    for (int j = 0; j < pieces; ++j) {
      const ArrayXd own = lengths(scores.col(0), knots, j);
      way(j) = (lengths(scores.rightCols(rivals), knots, j).colwise() - own) * (1 / unit);
      p.rightCols(rivals) += slopes[j] * way(j);
      observed[j] = imagined * (way(j).colwise() * shares).sum();
    }
    sum.value += (shares * softmax(p)).sum() - slopes.dot(observed);
    const ArrayXXd roots = (p.rightCols(rivals).colwise() * shares).sqrt();
    ArrayXXd expected = ArrayXXd::Zero(rows, pieces);
    for (int j = 0; j < pieces; ++j) {
      for (Index k = 0; k < rivals; ++k) expected.col(j) += p.col(k + 1) * way(j).col(k);
      sum.gradient[j] += (shares * expected.col(j)).sum() - observed[j];
      way(j) *= roots;
    }
    expected.colwise() *= shares.sqrt().eval();
    host.add_gram(linalg::reshaped(ways, rows * rivals, pieces), 1, sum.hessian, {});
    host.add_gram(expected, -1, sum.hessian, {});
  }
  sum.hessian = Square(sum.hessian.selfadjointView<Eigen::Lower>());
  return sum;
}

/// Newton's step under the bounds step ≥ least, by trying each set of bounds that may hold.
Slopes bounded_step(const Quadratic& here, const Slopes& least) {
  Slopes best = Slopes::Zero();
  double best_change = 0;
  for (int held = 0; held < 1 << pieces; ++held) {
    Slopes free;
    for (int j = 0; j < pieces; ++j) free[j] = double(((held >> j) & 1) == 0);
    const Slopes fixed = (1 - free.array()) * least.array();
    Square system = free.asDiagonal() * here.hessian * free.asDiagonal();
    system.diagonal().array() += 1 - free.array();
    const Slopes right = free.cwiseProduct(here.gradient + here.hessian * fixed);
    const Slopes free_step = fixed - system.llt().solve(right), step = free_step.cwiseMax(least);
    const double change = step.dot(here.gradient + here.hessian * step / 2);
    if (change < best_change) {
      best = step;
      best_change = change;
      if (held == 0 && step == free_step) break;
    }
  }
  return best;
}

/// By Newton's method, whose last step squares an error that is small already. A rough minimum is
/// still far within the sample's noise.
Slopes minimise(const Sample& sample, const Knots& knots, double unit, const Slopes& floor,
                bool roughly) {
  Slopes slopes = floor;
  if (constexpr Index stride = 6; sample.scores.rows() >= 40 * stride) {
    // Most steps are spent on the way, which fewer rows show as well.
    const auto some = Eigen::seq(0, sample.scores.rows() - 1, stride);
    const Sample fewer{sample.scores(some, Eigen::indexing::all),
                       sample.shares(some) / sample.shares(some).sum(), sample.count / stride};
    slopes = minimise(fewer, knots, unit, floor, true);
  }
  Quadratic here = loss(sample, knots, unit, slopes);
  for (int iteration = 0; iteration < 100; ++iteration) {
    Slopes step = bounded_step(here, floor - slopes);
    const double enough = roughly ? 2e-3 * here.value : 1e-5 / sample.count;
    if (-step.dot(here.gradient) < enough) return (slopes + step).cwiseMax(floor);
    Quadratic next = loss(sample, knots, unit, slopes + step);
    for (int halving = 0; halving < 30 && next.value > here.value + 1e-13; ++halving) {
      step /= 2;
      next = loss(sample, knots, unit, slopes + step);
    }
    slopes = (slopes + step).cwiseMax(floor);
    here = next;
  }
  return slopes;
}

/// The knots lie at the scores' mean, and one and two deviations to each side.
std::pair<Knots, Slopes> learn(const MatrixXd& scores, const MatrixXd& targets,
                               const VectorXd& weights) {
  const Sample sample = sample_of(scores, targets, weights);
  const double unit = std::max(sample.deviation, 1e-4);
  const Knots knots = sample.mean + unit * Knots::LinSpaced(-2, 2).array();
  const Slopes floor = Slopes::Constant(1e-4 * unit);  // So that g keeps the scores' order.
  return {knots, minimise(sample, knots, unit, floor, sample.scores.size() > 5000) / unit};
}

}  // namespace

Calibration calibrate(const MatrixView& scores, const MatrixView& targets,
                      const MatrixView& weights, bool multilabel) {
  if (scores.empty() || scores.rows != targets.rows || scores.cols != targets.cols ||
      (!weights.empty() && (weights.rows != scores.rows || weights.cols != 1))) {
    throw InvalidInput("the scores are ", scores.rows, " × ", scores.cols, ", the targets ",
                       targets.rows, " × ", targets.cols, " and the weights ", weights.rows, " × ",
                       weights.cols, "; give a score for each target and a weight for each row");
  }
  VectorXd w = VectorXd::Ones(scores.rows);
  if (!weights.empty()) w = weights.to_eigen();
  const Index count = multilabel ? scores.cols : 1, width = scores.cols / count;
  Calibration result{MatrixXd(pieces - 1, count), MatrixXd(pieces, count), multilabel};
  for (Index k = 0; k < count; ++k) {
    const auto [knots, slopes] =
        learn(scores.middle_cols(k, width).to_eigen(), targets.middle_cols(k, width).to_eigen(), w);
    result.knots.col(k) = knots;
    result.slopes.col(k) = slopes;
  }
  return result;
}

bool Calibration::suits(Index targets) const {
  const Index count = multilabel ? targets : 1;
  return knots.rows() == pieces - 1 && knots.cols() == count && slopes.rows() == pieces &&
         slopes.cols() == count && knots.allFinite() && slopes.allFinite() &&
         (slopes.array() > 0).all() &&
         (knots.topRows(pieces - 2).array() <= knots.bottomRows(pieces - 2).array()).all();
}

MatrixXd Calibration::probabilities(const MatrixView& scores) const {
  if (!suits(scores.cols)) {
    throw InvalidInput("the calibration does not suit ", scores.cols,
                       " score(s) a row; fit the classifier again");
  }
  if (!multilabel) return class_probabilities(scores.to_eigen(), knots, slopes);
  MatrixXd all(scores.rows, scores.cols);
  for (Index k = 0; k < scores.cols; ++k) {
    const MatrixXd one = scores.middle_cols(k, 1).to_eigen();
    all.col(k) = class_probabilities(one, knots.col(k), slopes.col(k)).col(1);
  }
  return all;
}

}  // namespace ridgeback
