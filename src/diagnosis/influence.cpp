#include "diagnosis/influence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

#include "inference/intervals/stratified.hpp"
#include "linalg/blas.hpp"
#include "terms/maps/mapped_rows.hpp"
#include "theory/random.hpp"
#include "theory/shares.hpp"

namespace ridgeback::stats {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Index most_probes = 3;
constexpr Index narrow = 64;  // Fewer terms than this are multiplied faster by columns.

/// How many rows can be held out exactly in about a hundredth of a second.
double affordable_rows(const Path& path, const Model& model) {
  const auto terms = static_cast<double>(model.coefficients.rows);
  return 5e8 / (2 * terms * path.rank() + (8 * terms + 2000) * model.targets());
}

double entry(const MatrixView& matrix, Index row, Index col) {
  const Index at = row * matrix.row_stride + col * matrix.col_stride;
  return matrix.scalar == Scalar::float32 ? static_cast<const float*>(matrix.data)[at]
                                          : static_cast<const double*>(matrix.data)[at];
}

double weight_of(const Data& data, Index row) {
  return data.weights.empty() ? 1 : entry(data.weights, row, 0);
}

/// Keeps the rows with the largest positive scores.
class Leaders {
 public:
  explicit Leaders(Index count) : count_(count) {}

  void offer(double score, Index row) {
    if (!(score > floor_)) return;
    kept_.emplace(score, -row);  // Of equal scores, the earlier row stays.
    if (std::ssize(kept_) <= count_) return;
    kept_.pop();
    floor_ = kept_.top().first;
  }

  void offer(const Eigen::ArrayXd& scores, Index first_row) {
    if (!(scores.maxCoeff() > floor_)) return;
    for (Index i = 0; i < scores.size(); ++i) offer(scores[i], first_row + i);
  }

  /// Scores and rows, the largest first.
  std::vector<std::pair<double, Index>> take() {
    std::vector<std::pair<double, Index>> all(kept_.size());
    for (auto place = all.rbegin(); !kept_.empty(); kept_.pop()) {
      *place++ = {kept_.top().first, -kept_.top().second};
    }
    return all;
  }

 private:
  using Entry = std::pair<double, Index>;
  Index count_;
  double floor_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> kept_;
};

/// A model that predicts the first targets and then the probes. For G with E GGᵀ = I, the probes
/// φᵀ(Σ̂ + λI)^−½ G of a centred row have a mean squared norm of W/w times the row's leverage.
Model probing_model(const Path& path, const Data& data, const Model& model, Index targets) {
  const double lambda = model.lambdas.head(targets).minCoeff();
  const Index probes = std::min(path.rank(), most_probes);
  MatrixXd normals = MatrixXd::Identity(path.rank(), probes);
  if (probes < path.rank()) {
    Random(0, Purpose::probes, 0).fill(span_of(normals), Noise::gaussian, 1 / std::sqrt(probes));
  }
  const VectorXd lengths = (path.eigenvalues().array() + lambda).rsqrt();
  MatrixXd coefficients(model.coefficients.rows, targets + probes);
  coefficients << model.coefficients.middle_cols(0, targets).to_eigen(),
      path.coefficients_of(lengths.asDiagonal() * normals);
  Model probing{.coefficients = Array::copy_of(coefficients),
                .intercepts = VectorXd::Zero(targets + probes),
                .degree = model.degree,
                .map = model.map};
  if (path.objective().fit_intercept) {
    // A sample finds the centre well enough, and its median is not drawn to the rows we seek.
    const auto sample = data::array_rows(data)->subset(sample_rows(data, 400));
    data::Buffers buffers;
    const MatrixView rows =
        sample->terms({0, sample->shape().rows}, {0, data.x.cols}, buffers).high;
    MatrixXd values = probing.predict(rows).to_eigen();
    for (Index k = targets; k < values.cols(); ++k) {
      std::ranges::sort(span_of(values.col(k)));
      probing.intercepts[k] = -values(values.rows() / 2, k);
    }
  }
  probing.intercepts.head(targets) = model.intercepts.head(targets);
  return probing;
}

/// The leaders in sketched leverage times squared residual, for each target. Also those in
/// leverage alone, since such a row can pull the fit until its own residual vanishes.
std::vector<Index> screen(const Path& path, const Data& data, const Model& model, Index targets,
                          const Execution& execution) {
  const Model probing = probing_model(path, data, model, targets);
  const Index terms = probing.coefficients.rows;
  const auto leaders =
      static_cast<Index>(std::clamp(affordable_rows(path, model) / (targets + 1), 250.0, 4000.0));
  // Adding the mean leverage keeps a row that the probes happen to miss in the running.
  const double mean_leverage = 1 + Shares(path.eigenvalues(), model.lambdas[0]).kept.sum();
  const auto backend = linalg::make_backend({execution.threads, Device::cpu, execution.interrupted},
                                            8.0 * data.x.rows * terms);
  const auto source = features::term_rows(data::array_rows(data), model.degree, model.map, backend);
  const linalg::Pass pass(*backend, data.x.rows, std::clamp<Index>((1 << 16) / terms, 96, 960));
  struct Worker {
    std::vector<Leaders> leaders;
    data::Buffers buffers;
    linalg::Scratch packed;
    Eigen::ArrayXXd values;
    Eigen::ArrayXd y, weights, leverages, scores;
  };
  std::vector<Worker> workers(pass.workers(), {std::vector(targets + 1, Leaders(leaders))});
  pass.run([&](linalg::Range block, int index) {
    Worker& own = workers[index];
    MatrixView x = source->terms(block, {0, terms}, own.buffers).high;
    if (x.scalar != Scalar::float64 || !linalg::blas::has_layout(x) ||
        (terms < narrow && x.row_stride != 1)) {
      const MatrixView packed =
          own.packed.get(*backend, block.size, terms, Scalar::float64,
                         terms < narrow ? linalg::Order::column_major : linalg::order_of(x));
      backend->copy(std::exchange(x, packed), packed);
    }
    own.values.resize(block.size, probing.targets());
    backend->multiply(x, probing.coefficients, own.values, false);
    const auto predicted = [&](Index k) { return own.values.col(k) + probing.intercepts[k]; };

    own.weights.setOnes(block.size);
    if (!data.weights.empty())
      backend->copy(data.weights.middle_rows(block.first, block.size), own.weights);
    own.leverages.setConstant(block.size, mean_leverage);
    for (Index k = targets; k < probing.targets(); ++k) own.leverages += predicted(k).square();
    own.leverages *= own.weights;
    own.leaders[targets].offer(own.leverages, block.first);
    own.y.resize(block.size);
    for (Index k = 0; k < targets; ++k) {
      backend->copy(data.y.block(block.first, k, block.size, 1), own.y);
      own.scores = own.weights * own.leverages * (own.y - predicted(k)).square();
      own.leaders[k].offer(own.scores, block.first);
    }
  });

  std::vector<Index> rows;
  for (Index k = 0; k <= targets; ++k) {
    Leaders overall(leaders);
    for (Worker& own : workers) {
      for (const auto& [score, row] : own.leaders[k].take()) overall.offer(score, row);
    }
    for (const auto& leader : overall.take()) rows.push_back(leader.second);
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

}  // namespace

std::vector<Index> sample_rows(const Data& data, Index count) {
  std::vector<Index> positive;
  for (Index row = 0; row < data.weights.rows; ++row) {
    if (weight_of(data, row) > 0) positive.push_back(row);
  }
  const Index rows = data.weights.empty() ? data.x.rows : std::ssize(positive);
  std::vector<Index> sample;
  for (const double place : stratified_places(double(rows), count))
    sample.push_back(data.weights.empty() ? Index(place) : positive[Index(place)]);
  return sample;
}

MatrixXd rows_of(const MatrixView& matrix, const std::vector<Index>& rows) {
  return MatrixXd::NullaryExpr(std::ssize(rows), matrix.cols,
                               [&](Index i, Index j) { return entry(matrix, rows[i], j); });
}

bool all_rows_are_cheap(const Path& path, const Model& model) {
  const auto n = static_cast<double>(path.rows());
  return n <= model.coefficients.rows + 1 ||
         n <= std::max(1000.0, 2 * affordable_rows(path, model));
}

std::vector<Influence> most_influential(const Path& path, const Data& data, const Model& model,
                                        Index targets, Index count, const Execution& execution) {
  const bool all = all_rows_are_cheap(path, model);
  const std::vector<Index> rows =
      all ? sample_rows(data, data.x.rows) : screen(path, data, model, targets, execution);
  std::vector<Influence> influences(targets);
  if (rows.empty()) return influences;
  const double mean_weight = path.total_weight() / path.rows();
  HeldOut held_out;
  for (Index k = 0; k < targets; ++k) {
    if (k == 0 || model.lambdas[k] != model.lambdas[k - 1]) {
      held_out = path.held_out_rows(Penalties::lambda({model.lambdas[k]}), rows);
    }
    Leaders top(count);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const double error = entry(data.y, rows[i], k) - held_out.predictions(i, k);
      top.offer(weight_of(data, rows[i]) / mean_weight * held_out.leverages(i, 0) * error * error,
                rows[i]);
    }
    const auto ranked = top.take();
    Influence& influence = influences[k];
    influence = {.sizes = VectorXd(ranked.size()), .screened_to = all ? 0 : std::ssize(rows)};
    for (const auto& [size, row] : ranked) {
      influence.sizes[std::ssize(influence.rows)] = size;
      influence.rows.push_back(row);
    }
  }
  return influences;
}

}  // namespace ridgeback::stats
