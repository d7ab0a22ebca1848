// Probabilities from scores. A single score gets a logistic regression on its piecewise linear
// function. Three classes or more first share one function, which a few rows a class can settle;
// each class that it does not suit, as a rare one, then gets its own.

#include <cmath>

#include "classes/rising_function.hpp"
#include "linalg/backend.hpp"
#include "ridgeback/classifier.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using stats::RisingFunction;
using Knots = RisingFunction::Knots;
using Parameters = RisingFunction::Parameters;
using Quadratic = RisingFunction::Quadratic;
using Square = RisingFunction::Square;

constexpr int pieces = Calibration::pieces;
/// Newton's method stops at this share of the loss. Its last step squares what is left, which is
/// then far within the sample's noise.
constexpr double tolerance = 5e-3;

const linalg::Backend& host() { return linalg::plain_backend(Device::cpu); }

void exponentiate(const linalg::Output& values) {
  host().apply(values, {.function = linalg::Pointwise::Function::exponential});
}

/// Turns each row of logits into probabilities, and returns the logarithms of their normalisers.
ArrayXd softmax(ArrayXXd& logits) {
  const ArrayXd largest = logits.rowwise().maxCoeff();
  logits.colwise() -= largest;
  exponentiate(logits);
  const ArrayXd sums = logits.rowwise().sum();
  logits.colwise() *= sums.inverse().eval();
  return largest + sums.log();
}

/// The rows to learn from.
struct Sample {
  ArrayXXd scores;
  ArrayXd labels;
  ArrayXd shares;    ///< Their sum is 1.
  double count = 0;  ///< Weights count as repeats, but no row counts for less than 1 on average.
  ArrayXd thinning;  ///< For each class, how many of its rows each one here stands for.

  /// Each class gets one imagined row, spread over all (Laplace's rule), which keeps separable
  /// classes short of certainty. This is its share of each.
  [[nodiscard]] double imagined() const { return 1 / (count + double(thinning.size())); }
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
  Sample sample{.thinning = ArrayXd::Ones(classes)};
  std::vector<Index> kept;
  VectorXd shares(scores.rows());
  for (Index k = 0; k < classes; ++k) {
    const Index size = std::ssize(members[k]), taken = std::min(size, most);
    sample.count += double(size);
    if (taken > 0) sample.thinning[k] = double(size) / double(taken);
    for (Index i = 0; i < taken; ++i) {
      const Index row = members[k][i * size / taken];
      shares[std::ssize(kept)] = weights[row] * sample.thinning[k];
      kept.push_back(row);
    }
  }
  if (kept.empty()) {
    throw InvalidInput("no row of positive weight has a held-out score to calibrate on; use folds ",
                       "that test such rows");
  }
  const double total = shares.head(std::ssize(kept)).sum();
  // The scores predict −1 or 1. One far beyond is a wild extrapolation, and is not to set the
  // knots.
  constexpr double wild = 5;
  sample.scores = scores(kept, Eigen::indexing::all).array().max(-wild).min(wild);
  sample.labels = labels(kept, 0);
  sample.shares = shares.head(std::ssize(kept)) / total;
  sample.count = std::clamp(total, sample.count, 1e3 * sample.count);
  return sample;
}

/// A flat function with knots at the centre, and one and two steps to each side.
RisingFunction around(double centre, double variance, double step) {
  const double unit = std::max(std::sqrt(variance), 1e-4);
  return {centre + step * unit * Knots::LinSpaced(-2, 2).array(), unit};
}

/// The mean cross-entropy with one function for all classes. Each row's own score comes first.
Quadratic shared_loss(const Sample& sample, const RisingFunction& g, const Parameters& slopes) {
  const Index classes = sample.scores.cols(), rivals = classes - 1;
  Square prior = RisingFunction::prior(0.5) / sample.count;
  prior(pieces, pieces) = 1;  // A shared offset has no effect.
  Quadratic sum{slopes.dot(prior * slopes) / 2, prior * slopes, prior};
  MatrixXd hessian = MatrixXd::Zero(pieces, pieces);
  const Index block = std::max<Index>(1024 / classes, 8);
  for (Index first = 0; first < sample.scores.rows(); first += block) {
    const Index rows = std::min(block, sample.scores.rows() - first);
    const auto scores = sample.scores.middleRows(first, rows);
    const auto shares = sample.shares.segment(first, rows);
    // From the row's own score to each rival's, piece by piece.
    ArrayXXd ways(rows, rivals * pieces), p = ArrayXXd::Zero(rows, classes);
    const auto way = [&](Index j) { return ways.middleCols(j * rivals, rivals); };
    Parameters observed = Parameters::Zero();
    for (int j = 0; j < pieces; ++j) {
      const ArrayXd own = g.lengths(scores.col(0), j);
      way(j) = g.lengths(scores.rightCols(rivals), j).colwise() - own;
      p.rightCols(rivals) += slopes[j] * way(j);
      observed[j] = sample.imagined() * (way(j).colwise() * shares).sum();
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
    host().add_gram(linalg::reshaped(ways, rows * rivals, pieces), 1, hessian, {});
    host().add_gram(expected, -1, hessian, {});
  }
  sum.hessian.topLeftCorner<pieces, pieces>() += MatrixXd(hessian.selfadjointView<Eigen::Lower>());
  return sum;
}

void fit_shared(const Sample& sample, RisingFunction& g) {
  if (constexpr Index stride = 6; sample.scores.rows() >= 40 * stride) {
    // Most steps are spent on the way, which fewer rows show as well.
    const auto some = Eigen::seq(0, sample.scores.rows() - 1, stride);
    fit_shared({sample.scores(some, Eigen::indexing::all),
                {},
                sample.shares(some) / sample.shares(some).sum(),
                sample.count / stride,
                sample.thinning},
               g);
  }
  g.descend([&](const Parameters& slopes) { return shared_loss(sample, g, slopes); },
            tolerance / 5);
}

/// Its knots lie at the mean of all scores, and one and two deviations to each side.
RisingFunction shared_function(Sample sample) {
  const double mean = (sample.shares * sample.scores.rowwise().mean()).sum();
  RisingFunction g =
      around(mean, (sample.shares * (sample.scores - mean).square().rowwise().mean()).sum(), 1);
  for (Index i = 0; i < sample.scores.rows(); ++i)
    std::swap(sample.scores(i, 0), sample.scores(i, static_cast<Index>(sample.labels[i])));
  fit_shared(sample, g);
  return g;
}

/// One class against the rest. Given the logits of the others, its log odds are g(s) less the
/// logarithm of their summed exponentials, so g is found by a logistic regression with that offset.
class OneClass {
 public:
  OneClass(const Sample& sample, Index label, Index column)
      : scores_(sample.scores.col(column)),
        is_member_((sample.labels == double(label)).cast<double>()),
        // Thinned rows tell no more than so many rows do.
        weights_(sample.shares * (sample.count / sample.thinning[label])),
        targets_(is_member_ * (sample.count * sample.imagined()) + sample.imagined()) {}

  /// Rao's score statistic for an offset and a slope added to the logits behind these
  /// probabilities. If they are right, it is χ² with 2 degrees of freedom.
  [[nodiscard]] double misfit(const ArrayXd& probabilities) const {
    const ArrayXd residuals = weights_ * (targets_ - probabilities);
    const ArrayXd variances = weights_ * (probabilities * (1 - probabilities) + 1e-12);
    const ArrayXd centred = scores_ - (variances * scores_).sum() / variances.sum();
    return std::pow(residuals.sum(), 2) / variances.sum() +
           std::pow((residuals * centred).sum(), 2) /
               ((variances * centred.square()).sum() + 1e-12);
  }

  /// A line to start from: the secant of `shared` or, without one, the log odds of normal scores.
  /// Its knots lie where the class meets the rest, as the two count alike however rare it is.
  [[nodiscard]] RisingFunction start(const RisingFunction* shared) const {
    const Moments in = moments(is_member_), out = moments(1 - is_member_);
    const double gap = in.mean - out.mean, within = (in.variance + out.variance) / 2;
    RisingFunction g = around((in.mean + out.mean) / 2, within + gap * gap / 4, 0.4);
    const double centre = g.knots.mean();
    // Beyond some logits a unit, the likelihood is too flat for Newton's method.
    double slope = std::clamp(gap / (within + 1e-12), 0.0, 3 / g.unit);
    double height = std::log((in.weight + 1) / (out.weight + 1));
    if (shared != nullptr) {
      const ArrayXd logits = (*shared)(g.knots);
      slope = (logits[pieces - 2] - logits[0]) / (g.knots[pieces - 2] - g.knots[0]);
      height = logits.mean();
    }
    g.parameters.setConstant(slope * g.unit);
    g.parameters[pieces] = height - slope * centre;
    return g;
  }

  /// Returns the share of the loss that there was to gain.
  double improve(RisingFunction& g, const ArrayXd& rivals) const {
    // A steep function may bend more than a flat one. This factor and the knots' spacing balance
    // the log loss on simulated classes with sharp borders against that on normal ones.
    const double steepness = g.parameters.segment(1, pieces - 2).mean();
    const Square prior = RisingFunction::prior(0.5 + 0.75 * steepness);
    return g.descend([&](const Parameters& at) { return loss(g, at, rivals, prior); }, tolerance);
  }

 private:
  struct Moments {
    double weight, mean, variance;
  };
  /// Of the scores of some rows, or of all if there are none.
  [[nodiscard]] Moments moments(const ArrayXd& is_counted) const {
    const double weight = (weights_ * is_counted).sum();
    const ArrayXd shares =
        weight > 0 ? ArrayXd(weights_ * is_counted / weight) : ArrayXd(weights_ / weights_.sum());
    const double mean = (shares * scores_).sum();
    return {weight, mean, (shares * (scores_ - mean).square()).sum()};
  }

  [[nodiscard]] Quadratic loss(const RisingFunction& g, const Parameters& at, const ArrayXd& rivals,
                               const Square& prior) const {
    constexpr Index block = 512;
    Quadratic sum{at.dot(prior * at) / 2, prior * at, prior};
    for (Index first = 0; first < scores_.size(); first += block) {
      const Index rows = std::min(block, scores_.size() - first);
      const auto weights = weights_.segment(first, rows), targets = targets_.segment(first, rows);
      ArrayXXd terms = ArrayXXd::Ones(rows, pieces + 1);
      ArrayXd odds = at[pieces] - rivals.segment(first, rows);
      for (int j = 0; j < pieces; ++j) {
        terms.col(j) = g.lengths(scores_.segment(first, rows), j);
        odds += at[j] * terms.col(j);
      }
      ArrayXd tail = -odds.abs();
      exponentiate(tail);
      const ArrayXd likelier = (1 + tail).inverse();
      sum.value += (weights * (odds.max(0.0) - likelier.log() - targets * odds)).sum();
      const ArrayXd residuals = weights * ((odds > 0).select(likelier, tail * likelier) - targets);
      for (int j = 0; j <= pieces; ++j) sum.gradient[j] += (residuals * terms.col(j)).sum();
      terms.colwise() *= ((weights * tail).sqrt() * likelier).eval();
      host().add_gram(terms, 1, sum.hessian, {});
    }
    sum.hessian = Square(sum.hessian.selfadjointView<Eigen::Lower>());
    return sum;
  }

  ArrayXd scores_, is_member_, weights_, targets_;
};

constexpr int most_sweeps = 12;

RisingFunction single_function(const Sample& sample) {
  const OneClass second(sample, 1, 0);
  RisingFunction g = second.start(nullptr);
  const ArrayXd rivals = ArrayXd::Zero(sample.scores.rows());
  for (int sweep = 0; sweep < most_sweeps && second.improve(g, rivals) > tolerance;) ++sweep;
  return g;
}

/// One for each class, by ascent along one class at a time.
std::vector<RisingFunction> class_functions(const Sample& sample) {
  const Index classes = sample.scores.cols();
  const RisingFunction shared = shared_function(sample);
  std::vector functions(classes, shared);
  std::vector<bool> is_own(classes);
  // Each row's exp g(s), divided by their first sum.
  ArrayXXd parts(sample.scores.rows(), classes);
  for (Index k = 0; k < classes; ++k) parts.col(k) = shared(sample.scores.col(k));
  const ArrayXd shifts = softmax(parts);
  ArrayXd sums = ArrayXd::Ones(parts.rows());
  // If the shared function is right, chance passes this in some class once in twenty fits.
  const double critical = 2 * std::log(20 * double(classes));
  // A class is settled once it had nothing to gain, but the first sweep's changes unsettle all.
  std::vector<bool> is_settled(classes);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    if (sweep == 1 && std::ranges::count(is_own, true) > 0) is_settled.assign(classes, false);
    for (Index k = 0; k < classes; ++k) {
      if (is_settled[k]) continue;
      const OneClass one(sample, k, k);
      if (!is_own[k]) {
        is_settled[k] = !(one.misfit(parts.col(k) / sums) > critical);
        if (is_settled[k]) continue;
        functions[k] = one.start(&shared);
        is_own[k] = true;
      }
      const ArrayXd others = (sums - parts.col(k)).max(1e-12 * sums);
      is_settled[k] = one.improve(functions[k], shifts + others.log()) < tolerance;
      parts.col(k) = (functions[k](sample.scores.col(k)) - shifts).min(500.0).exp();
      sums = others + parts.col(k);
    }
  }
  return functions;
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
  const Index count = scores.cols;
  std::vector<RisingFunction> functions;
  if (!multilabel && count > 1)
    functions = class_functions(sample_of(scores.to_eigen(), targets.to_eigen(), w));
  for (Index k = std::ssize(functions); k < count; ++k) {
    functions.push_back(single_function(
        sample_of(scores.middle_cols(k, 1).to_eigen(), targets.middle_cols(k, 1).to_eigen(), w)));
  }
  Calibration result{MatrixXd(pieces - 1, count), MatrixXd(pieces, count), multilabel,
                     VectorXd(count)};
  for (Index k = 0; k < count; ++k) {
    const auto& [knots, unit, parameters] = functions[k];
    result.knots.col(k) = knots;
    result.slopes.col(k) = parameters.head<pieces>() / unit;
    result.offsets[k] = parameters[pieces];
  }
  return result;
}

bool Calibration::suits(Index targets) const {
  const Index count = knots.cols();
  return (count == targets || (count == 1 && !multilabel)) && knots.rows() == pieces - 1 &&
         slopes.rows() == pieces && slopes.cols() == count &&
         (offsets.size() == 0 || offsets.size() == count) && knots.allFinite() &&
         slopes.allFinite() && offsets.allFinite() && (slopes.array() > 0).all() &&
         (knots.topRows(pieces - 2).array() <= knots.bottomRows(pieces - 2).array()).all();
}

MatrixXd Calibration::probabilities(const MatrixView& scores) const {
  if (!suits(scores.cols)) {
    throw InvalidInput("the calibration does not suit ", scores.cols,
                       " score(s) a row; fit the classifier again");
  }
  ArrayXXd logits = scores.to_eigen();
  for (Index k = 0; k < scores.cols; ++k) {
    const Index own = std::min(k, knots.cols() - 1);
    RisingFunction g{knots.col(own)};
    g.parameters << slopes.col(own), offsets.size() > 0 ? offsets[own] : 0;
    logits.col(k) = g(logits.col(k));
  }
  if (multilabel) return (1 + (-logits).exp()).inverse();
  if (scores.cols == 1) {  // The second class's logit is set against 0.
    logits.conservativeResize(Eigen::NoChange, 2);
    logits.col(1) = logits.col(0);
    logits.col(0).setZero();
  }
  softmax(logits);
  return logits;
}

}  // namespace ridgeback
