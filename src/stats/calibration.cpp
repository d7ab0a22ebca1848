// Probabilities from scores. The logits are linear in g's slopes, so the likelihood is concave.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>

#include "ridgeback/classifier.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int pieces = Calibration::pieces;
using Knots = Eigen::Matrix<double, pieces - 1, 1>;
using Slopes = Eigen::Matrix<double, pieces, 1>;
using Square = Eigen::Matrix<double, pieces, pieces>;

/// The part of the way from 0 to the score that lies in each piece: g is these times the slopes.
Slopes lengths(double score, const Knots& knots) {
  constexpr double far = std::numeric_limits<double>::infinity();
  Slopes result;
  for (int j = 0; j < pieces; ++j) {
    const double low = j > 0 ? knots[j - 1] : -far, high = j + 1 < pieces ? knots[j] : far;
    result[j] = std::clamp(score, low, high) - std::clamp(0.0, low, high);
  }
  return result;
}

/// A column for each row and a row for each class; a single score gets a 0 as its rival.
MatrixXd by_class(const MatrixXd& scores) {
  MatrixXd all = MatrixXd::Zero(std::max<Index>(scores.cols(), 2), scores.rows());
  all.bottomRows(scores.cols()) = scores.transpose();
  return all;
}

/// Turns logits into probabilities, and returns the logarithm of their normaliser.
double softmax(Eigen::Ref<VectorXd> logits) {
  const double largest = logits.maxCoeff();
  logits = (logits.array() - largest).exp();
  const double sum = logits.sum();
  logits /= sum;
  return largest + std::log(sum);
}

MatrixXd class_probabilities(const MatrixXd& scores, const Knots& knots, const Slopes& slopes) {
  MatrixXd all =
      by_class(scores).unaryExpr([&](double score) { return slopes.dot(lengths(score, knots)); });
  for (Index row = 0; row < all.cols(); ++row) softmax(all.col(row));
  return all.transpose();
}

/// The rows to learn from.
struct Sample {
  MatrixXd scores;  ///< By class.
  std::vector<Index> classes;
  VectorXd shares;  ///< Their sum is 1.
  double count;     ///< Weights count as repeats, but no row counts for less than 1 on average.
};

/// A few slopes need no more than some thousand rows, so large classes are thinned evenly.
Sample sample_of(const MatrixXd& scores, const MatrixXd& targets, const VectorXd& weights) {
  const Index classes = std::max<Index>(scores.cols(), 2);
  const Index most = std::max<Index>(20, 200'000 / (classes * classes));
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
      sample.classes.push_back(k);
    }
  }
  if (kept.empty()) {
    throw InvalidInput("no row of positive weight has a held-out score to calibrate on; use folds ",
                       "that test such rows");
  }
  const double total = shares.head(std::ssize(kept)).sum();
  sample.scores = by_class(scores(kept, Eigen::indexing::all));
  sample.shares = shares.head(std::ssize(kept)) / total;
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
  const Index classes = sample.scores.rows();
  const double imagined = 1 / (sample.count + double(classes));
  Square prior = 1e-4 * Square::Identity();
  for (int j = 0; j + 1 < pieces; ++j) {
    const Slopes change = Slopes::Unit(j) - Slopes::Unit(j + 1);
    prior += 4 * change * change.transpose();
  }
  prior /= sample.count;
  Quadratic sum{slopes.dot(prior * slopes) / 2, prior * slopes, prior};
  std::vector<Slopes> ways(classes);  // From the true class's score to each.
  VectorXd p(classes);
  for (Index row = 0; row < sample.scores.cols(); ++row) {
    const Slopes own = lengths(sample.scores(sample.classes[row], row), knots);
    Slopes observed = Slopes::Zero(), expected = Slopes::Zero();
    for (Index k = 0; k < classes; ++k) {
      ways[k] = (lengths(sample.scores(k, row), knots) - own) / unit;
      observed += imagined * ways[k];
      p[k] = slopes.dot(ways[k]);
    }
    const double share = sample.shares[row];
    sum.value += share * (softmax(p) - slopes.dot(observed));
    for (Index k = 0; k < classes; ++k) expected += p[k] * ways[k];
    sum.gradient += share * (expected - observed);
    for (Index k = 0; k < classes; ++k) {
      const Slopes centred = ways[k] - expected;
      sum.hessian += share * p[k] * centred * centred.transpose();
    }
  }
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
    const Slopes step = (fixed - system.llt().solve(right)).cwiseMax(least);
    const double change = step.dot(here.gradient + here.hessian * step / 2);
    if (change < best_change) {
      best = step;
      best_change = change;
    }
  }
  return best;
}

/// The knots lie at the scores' mean, and one and two deviations to each side.
std::pair<Knots, Slopes> learn(const MatrixXd& scores, const MatrixXd& targets,
                               const VectorXd& weights) {
  const Sample sample = sample_of(scores, targets, weights);
  const Eigen::ArrayXXd own = sample.scores.bottomRows(scores.cols());
  const double mean = sample.shares.dot(own.colwise().mean().matrix());
  const double variance = sample.shares.dot((own - mean).square().colwise().mean().matrix());
  const double unit = std::max(std::sqrt(variance), 1e-4);
  const Knots knots = mean + unit * Knots::LinSpaced(-2, 2).array();

  const Slopes floor = Slopes::Constant(1e-4 * unit);  // So that g keeps the scores' order.
  Slopes slopes = floor;
  Quadratic here = loss(sample, knots, unit, slopes);
  for (int iteration = 0; iteration < 100; ++iteration) {
    Slopes step = bounded_step(here, floor - slopes);
    if (-step.dot(here.gradient) < 1e-13) return {knots, (slopes + step).cwiseMax(floor) / unit};
    Quadratic next = loss(sample, knots, unit, slopes + step);
    for (int halving = 0; halving < 30 && next.value > here.value + 1e-13; ++halving) {
      step /= 2;
      next = loss(sample, knots, unit, slopes + step);
    }
    slopes = (slopes + step).cwiseMax(floor);
    here = next;
  }
  return {knots, slopes / unit};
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
