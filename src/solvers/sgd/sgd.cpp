#include "ridgeback/sgd.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "linalg/threads.hpp"
#include "solvers/progress.hpp"
#include "solvers/sgd/row_block.hpp"
#include "system/dead_terms.hpp"
#include "system/input.hpp"

namespace ridgeback {
namespace {

using namespace engine;
using Eigen::ArrayX3d;

/// Neighbouring rows that are fetched together: a cache line of each column.
constexpr Index run_rows = 8;
/// Mean squares outside this range leave no room for the products of a step.
constexpr double least_square = 1e-280, largest_square = 1e280;

/// A permutation of [0, size) in constant memory. Multiplying by an odd number and folding in the
/// high bits both permute the words of a given length; repeating until the result is in range
/// then permutes the range.
class Shuffle {
 public:
  Shuffle(Index size, std::uint64_t seed) : size_(size) {
    std::mt19937_64 bits(seed);
    for (std::uint64_t& key : keys_) key = bits();
  }

  Index operator()(Index index) const {
    const std::uint64_t mask = std::bit_ceil(size_) - 1;
    const int half = std::popcount(mask) / 2 + 1;
    auto word = static_cast<std::uint64_t>(index);
    do {
      for (const std::uint64_t key : keys_) {
        word = (word * (key | 1) + (key >> 32)) & mask;
        word ^= word >> half;
      }
    } while (word >= size_);
    return static_cast<Index>(word);
  }

 private:
  std::uint64_t size_;
  std::array<std::uint64_t, 4> keys_{};
};

/// Fibonacci hashing.
std::uint64_t scrambled(std::uint64_t word) { return word * 0x9e3779b97f4a7c15 >> 61; }

/// Enough runs that a block's O(terms) is small beside its entries, and else what fits in cache.
Index runs_in_a_block(const Rows& rows) {
  const Index cached = std::clamp<Index>(4096 / (rows.terms + rows.targets), 4, 128);
  if (!rows.sparse_entries) return cached;
  const double per_row = 1 + double(*rows.sparse_entries) / double(rows.rows);
  return std::max(cached, static_cast<Index>(16 * double(rows.terms) / (per_row * run_rows)));
}

/// Each column's mean square about its centre; 0 if that is only rounding.
ArrayXd squared_spreads(const ArrayX3d& moments, double weight, bool centred) {
  const ArrayXd variances = moments.col(1) / weight, squares = variances + moments.col(0).square();
  const ArrayXd& spreads = centred ? variances : squares;
  return (spreads > (1e-30 * squares).max(least_square)).select(spreads, 0);
}

/// One call's share of the pass.
class Descent {
 public:
  Descent(SgdState& state, const Rows& rows, const Data& data, const SgdOptions& options)
      : state_(state),
        rows_(rows),
        options_(options),
        centred_(options.objective.fit_intercept),
        targets_(rows, Part::targets, data.y) {
    if (auto matrix = rows.source->sparse_terms(SparseView::Format::csr)) {
      terms_ = std::make_unique<SparseRowBlock>(std::move(matrix));
    } else {
      const MatrixView origin = data.x.is_dense() ? data.x.dense() : MatrixView();
      terms_ = std::make_unique<DenseRowBlock>(rows, Part::terms, origin);
    }
  }

  void run() {
    const Index count = (rows_.rows + run_rows - 1) / run_rows, block = runs_in_a_block(rows_);
    const Shuffle shuffle(count, options_.seed + state_.rows);
    std::vector<Range> runs;
    for (Index first = 0; first < count; first += block) {
      linalg::poll(options_.execution.interrupted);
      runs.clear();
      for (Index r = first; r < std::min(first + block, count); ++r) {
        const Index row = run_rows * (options_.shuffle ? shuffle(r) : r);
        const Index size = std::min(run_rows, rows_.rows - row);
        if (options_.shuffle || runs.empty()) runs.push_back({row, 0});
        runs.back().size += size;
      }
      take(runs);
    }
  }

 private:
  void take(std::span<const Range> runs) {
    terms_->load(runs);
    targets_.load(runs);
    plan_visits(runs);
    if (visits_.empty()) return require_finite(runs);
    const ArrayXd earlier = spreads_of(state_.terms);
    const bool is_first = state_.rows == 0;
    state_.rows += std::ssize(visits_);
    const auto weights = ArrayXd::Map(weights_.data(), std::ssize(weights_));
    state_.weight += weights.sum();
    state_.squared_weight += weights.square().sum();
    measure(*terms_, state_.terms, is_first, runs, "X");
    measure(targets_, state_.targets, is_first, runs, "y");

    ArrayXd spreads = spreads_of(state_.terms);
    if (!options_.step) spreads(dead_entries(spreads.sqrt(), faint_share)).setZero();
    const Frame frame = frame_for(spreads);
    // Later iterates count for more, which forgets the start sooner; and an iterate is known as
    // precisely as its term had varied by then.
    ArrayXd worth = ArrayXd::Constant(rows_.terms, double(visits_.size()));
    if (!options_.step) {
      worth *= spreads * (double(state_.rows) - double(visits_.size()) / 2);
      rein_in(earlier, spreads);
    }
    state_.average_weights += worth;
    const ArrayXd shares = (worth > 0).select(worth / state_.average_weights, 0);
    for (Index k = 0; k < rows_.targets; ++k) {
      const ArrayXd y = targets_.column(k) - (centred_ ? state_.targets(k, 0) : 0);
      const ArrayXd mean = terms_->descend(frame, visits_, y.data(), state_.iterate.col(k));
      state_.average.col(k) += shares * (mean - state_.average.col(k));
    }
  }

  /// When shuffling, takes one row of each run in turn, as neighbours may be alike, and starts each
  /// run at another row, as the data may have a period.
  void plan_visits(std::span<const Range> runs) {
    Index size = 0;
    for (const Range& run : runs) size += run.size;
    weights_.assign(rows_.weighted ? 0 : size, 1 / state_.weight_unit);
    for (const Range& run : runs.first(rows_.weighted ? runs.size() : 0)) {
      const MatrixXd given = rows_.source->weights(run, buffers_).to_eigen();
      for (const double weight : given.reshaped()) weights_.push_back(weight / state_.weight_unit);
    }
    visits_.resize(weights_.size());
    Index count = 0;
    const auto visit = [&](Index place) {
      if (weights_[place] > 0) visits_[count++] = {place, weights_[place]};
    };
    for (Index place = 0; !options_.shuffle && place < std::ssize(weights_); ++place) visit(place);
    for (Index round = 0; options_.shuffle && round < run_rows; ++round) {
      Index place = 0;
      for (const Range& run : runs) {
        const auto offset = static_cast<Index>((round + scrambled(run.first)) % run_rows);
        if (offset < run.size) visit(place + offset);
        place += run.size;
      }
    }
    visits_.resize(count);
  }

  void require_finite(std::span<const Range> runs) const {
    for (const Range& run : runs) {
      if (!rows_.sparse_entries) data::require_finite(*rows_.source, Part::terms, run);
      data::require_finite(*rows_.source, Part::targets, run);
    }
  }

  /// Sums about the mean so far, or about the first row, so that an offset costs no digits.
  void measure(RowBlock& block, ArrayX3d& moments, bool is_first, std::span<const Range> runs,
               const char* name) const {
    if (is_first) moments.col(0) = block.row(visits_[0].place);
    const ArrayX3d tally = block.tally(moments.col(0), weights_);
    const ArrayXd drift = tally.col(0) / state_.weight;
    moments.col(0) += drift;
    moments.col(1) += tally.col(1) - drift * tally.col(0);
    moments.col(2) += tally.col(2);
    const auto usable = moments.col(1) / state_.weight + moments.col(0).square() < largest_square;
    if (usable.all()) {
      moments.col(1) = moments.col(1).max(0.0);
      return;
    }
    require_finite(runs);
    Index column = 0;
    while (usable(column)) ++column;
    throw InvalidInput("column ", column, " of ", name, " (counting from 0) is beyond ",
                       std::sqrt(largest_square), " in size; rescale it");
  }

  [[nodiscard]] ArrayXd spreads_of(const ArrayX3d& moments) const {
    return squared_spreads(moments, state_.weight > 0 ? state_.weight : 1, centred_);
  }

  /// A term that is not 0 in the share p of the rows is scaled to the mean square √p. At 1, the
  /// many rare terms of sparse data would shorten the step of all; at p they would never be learnt.
  [[nodiscard]] Frame frame_for(const ArrayXd& spreads) const {
    ArrayXd centres = state_.terms.col(0) * double(centred_);
    if (options_.step) return {std::move(centres), ArrayXd::Ones(rows_.terms), *options_.step};
    // The inverse of a mean of fewer than three squares has no expectation, so such terms wait.
    const ArrayXd shares = state_.terms.col(2) / state_.weight;
    const ArrayXd trust = (1 - 2 / (shares * double(state_.rows))).max(0.0);
    const ArrayXd sizes = (spreads > 0).select(shares.sqrt() * trust, 0);
    // Gaussian rows have E ‖z‖²zzᵀ ≼ (tr Σ + 2‖Σ‖)Σ, and weights lengthen the rows that count.
    const double squared_radius = (sizes.sum() + 2) * state_.squared_weight / state_.weight;
    return {std::move(centres), (spreads > 0).select(sizes / spreads, 0), 1 / (4 * squared_radius)};
  }

  /// When a term's spread leaps, the noise in its coefficient would swamp the residuals. So the
  /// iterate starts again from the average, cut back to where the term, if not 0, is as large as
  /// the target.
  void rein_in(const ArrayXd& earlier, const ArrayXd& spreads) {
    const ArrayXd targets = spreads_of(state_.targets).sqrt();
    for (Index j = 0; j < rows_.terms; ++j) {
      if (spreads[j] <= 4 * earlier[j]) continue;
      const double size = std::sqrt(spreads[j] * state_.weight / state_.terms(j, 2));
      for (Index k = 0; k < rows_.targets; ++k) {
        double& average = state_.average(j, k);
        state_.iterate(j, k) = average = std::clamp(average, -targets[k] / size, targets[k] / size);
      }
    }
  }

  SgdState& state_;
  const Rows& rows_;
  const SgdOptions& options_;
  bool centred_;
  data::Buffers buffers_;
  std::unique_ptr<RowBlock> terms_;
  DenseRowBlock targets_;
  std::vector<double> weights_;
  std::vector<Visit> visits_;
};

SgdState starting_state(const Rows& rows, const SgdOptions& options) {
  const Eigen::ArrayXXd zeros = Eigen::ArrayXXd::Zero(rows.terms, rows.targets);
  return {.has_given_step = options.step.has_value(),
          .weight_unit = options.step ? 1 : rows.weight_unit,
          .terms = ArrayX3d::Zero(rows.terms, 3),
          .targets = ArrayX3d::Zero(rows.targets, 3),
          .iterate = zeros,
          .average = zeros,
          .average_weights = ArrayXd::Constant(rows.terms, options.step ? 1 : 0)};
}

SgdState checked_copy(const SgdState& state, const Rows& rows, const SgdOptions& options) {
  const Index terms = state.terms.rows(), targets = state.targets.rows();
  if (rows.terms != terms || rows.targets != targets) {
    throw InvalidInput("these rows have ", rows.terms, " terms and ", rows.targets,
                       " targets, but the earlier ones had ", terms, " and ", targets,
                       "; give the same columns, or start a new fit");
  }
  const auto agrees = [&](const auto& m) { return m.rows() == terms && m.cols() == targets; };
  if (!agrees(state.iterate) || !agrees(state.average) || state.average_weights.size() != terms) {
    throw InvalidInput("the sizes within the state disagree; start a new fit");
  }
  if (state.has_given_step != options.step.has_value()) {
    throw InvalidInput("a pass cannot change between a given step and one taken from the data; ",
                       "keep to one, or start a new fit");
  }
  return state;
}

std::string warning_about_tiny_terms(const ArrayX3d& moments, double weight) {
  for (Index j = 0; j < moments.rows(); ++j) {
    const double square = moments(j, 1) / weight + moments(j, 0) * moments(j, 0);
    if (moments(j, 2) == 0 || square > least_square) continue;
    return "column " + std::to_string(j) + " of X (counting from 0) is too small to be scaled, " +
           "and was left out; rescale it";
  }
  return {};
}

Fit fit_of(const SgdState& state, const Rows& rows, const Objective& objective) {
  Fit fit{.rows = state.rows,
          .total_weight = state.weight * state.weight_unit,
          .rank = Fit::unknown_rank,
          .term_deviations = (state.terms.col(1) / state.weight).sqrt(),
          .target_variances = squared_spreads(state.targets, state.weight, objective.fit_intercept),
          .report = {.side = "columns", .method = "sgd"}};
  if (!state.has_given_step) {
    fit.report.accuracy_warning = warning_about_tiny_terms(state.terms, state.weight);
  }
  Model& model = fit.model;
  model.degree = objective.degree;
  model.map = objective.map;
  model.coefficients = rows.backend->clone(state.average, rows.scalar);
  model.lambdas = model.alphas = model.intercepts = VectorXd::Zero(rows.targets);
  const Eigen::ArrayXXd rounded = model.coefficients.to_eigen();
  for (Index k = 0; objective.fit_intercept && k < rows.targets; ++k) {
    model.intercepts[k] = state.targets(k, 0) - (state.terms.col(0) * rounded.col(k)).sum();
  }
  if (!rounded.allFinite() || !model.intercepts.allFinite()) {
    throw InvalidInput("the averaged coefficients overflow; bring X and y to more similar scales");
  }
  return fit;
}

}  // namespace

Fit partial_fit_sgd(SgdState& state, const Data& data, const SgdOptions& options) {
  check_iteration("stochastic gradient descent", {}, options.execution);
  if (options.step && !(std::isfinite(*options.step) && *options.step > 0)) {
    throw InvalidInput("the step is ", *options.step, "; give a finite number above 0, or none");
  }
  const Rows rows = checked_rows(data, options.objective, options.execution);
  SgdState next =
      state.rows == 0 ? starting_state(rows, options) : checked_copy(state, rows, options);
  Descent(next, rows, data, options).run();
  Fit fit = fit_of(next, rows, options.objective);
  state = std::move(next);
  return fit;
}

Fit fit_sgd(const Data& data, const SgdOptions& options) {
  SgdState state;
  return partial_fit_sgd(state, data, options);
}

}  // namespace ridgeback
