// With Φ = USVᵀ, a fit is its coordinates in U: it keeps the share f of z = Uᵀy/√n, where the truth
// has t = UᵀΦθ*/√n. With δ = z − t and l = 1 − f, its mistake is fδ − lt, and so
//
//   excess risk     = ‖fδ − lt‖²
//   training error  = ‖ε‖²/n − ‖δ‖² + ‖lz‖²
//   test error      = ‖ε′‖²/n − 2δ′·(fδ − lt) + excess risk,   δ′ = Uᵀε′/√n.
//
// Multiplied out, each is one matrix product for all repeats and penalties.

#include "lab/simulate.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Moments::Moments(const MatrixXd& samples)
    : count_(samples.rows()),
      mean_(samples.colwise().mean()),
      squares_((samples.rowwise() - mean_.transpose()).colwise().squaredNorm()) {}

void Moments::merge(const Moments& other) {
  if (count_ == 0) {
    *this = other;
    return;
  }
  const double share = other.count_ / (count_ + other.count_);
  squares_ += other.squares_ + count_ * share * (other.mean_ - mean_).cwiseAbs2();
  mean_ += share * (other.mean_ - mean_);
  count_ += other.count_;
}

Estimate Moments::estimate() const {
  Estimate estimate;
  estimate.mean = mean_;
  estimate.error = (squares_ / (count_ * (count_ - 1))).cwiseSqrt();
  return estimate;
}

VectorXd signal_of(const Eigen::Ref<const MatrixXd>& design, const VectorXd& theta) {
  VectorXd signal = VectorXd::Zero(design.rows());
  for (Index j = 0; j < design.cols(); ++j) signal += theta[j] * design.col(j);
  return signal;
}

namespace {

/// What one batch of repeats drew.
struct Projected {
  MatrixXd coordinates;  ///< Uᵀy/√n: repeats × rank.
  VectorXd noise_power;  ///< ‖ε‖²/n, if the errors need it.
};

class Simulator {
 public:
  Simulator(const Eigen::Ref<const MatrixXd>& design, const VectorXd& theta,
            const theory::Problem& problem, const VectorXd& lambdas, const Simulation& simulation)
      : design_(design),
        problem_(problem),
        simulation_(simulation),
        signal_(signal_of(design, theta)),
        roots_(problem.eigenvalues.cwiseSqrt()),
        kept_(problem.rank(), lambdas.size()),
        lost_(problem.rank(), lambdas.size()),
        square_terms_(3 * problem.rank(), lambdas.size()) {
    for (Index l = 0; l < lambdas.size(); ++l) {
      const stats::Shares s(problem.eigenvalues, lambdas[l]);
      kept_.col(l) = s.kept;
      lost_.col(l) = s.lost;
      square_terms_.col(l) << s.kept.square(), -2 * s.kept * s.lost, s.lost.square();
    }
  }

  /// The moments of the excess risk, training error, test error and gain of `count` repeats.
  [[nodiscard]] std::array<Moments, 4> run(Index first, Index count) const {
    const Index rank = problem_.rank();
    const MatrixXd shifts = draw_shifts(first, count);
    MatrixXd truth = problem_.components.transpose().replicate(count, 1);
    if (shifts.size() > 0) {
      truth += linalg::product(MatrixView(shifts).transposed(), problem_.directions);
    }
    truth *= roots_.asDiagonal();
    const Projected fitted = project(Purpose::noise, first, count, shifts);
    const MatrixXd delta = fitted.coordinates - truth;
    MatrixXd squares(count, 3 * rank);
    squares << delta.cwiseAbs2(), delta.cwiseProduct(truth), truth.cwiseAbs2();
    MatrixXd errors = linalg::product(squares, square_terms_);

    std::array<Moments, 4> moments{Moments(errors)};
    if (simulation_.gain) {
      const MatrixXd saved = kept_.array().square() - 1;
      const Eigen::RowVectorXd bias = squares.row(0).tail(rank).lazyProduct(lost_.cwiseAbs2());
      moments[3] = Moments(linalg::product(squares.leftCols(rank), saved).rowwise() + bias);
    }
    if (simulation_.test) {
      const Projected fresh = project(Purpose::fresh_noise, first, count, shifts);
      const MatrixXd pull = 2 * (fresh.coordinates - truth);
      errors += linalg::product(MatrixXd(pull.cwiseProduct(truth)), lost_) -
                linalg::product(MatrixXd(pull.cwiseProduct(delta)), kept_);
      moments[2] = Moments(errors.colwise() + fresh.noise_power);
    }
    if (simulation_.training) {
      VectorXd unreached = VectorXd::Zero(count);
      if (rank < problem_.n) {
        unreached = (fitted.noise_power - delta.rowwise().squaredNorm()).cwiseMax(0);
      }
      errors =
          linalg::product(MatrixXd(fitted.coordinates.cwiseAbs2()), square_terms_.bottomRows(rank));
      moments[1] = Moments(errors.colwise() + unreached);
    }
    return moments;
  }

 private:
  /// Each repeat's draw from the prior: d × repeats, or empty.
  [[nodiscard]] MatrixXd draw_shifts(Index first, Index count) const {
    MatrixXd shifts(design_.cols, simulation_.prior_deviation > 0 ? count : 0);
    for (Index r = 0; r < shifts.cols(); ++r) {
      Random(simulation_.seed, Purpose::prior, first + r)
          .fill(span_of(shifts.col(r)), Noise::gaussian, simulation_.prior_deviation);
    }
    return shifts;
  }

  /// Draws y in blocks of rows that stay in cache, and sums yᵀΦ.
  [[nodiscard]] Projected project(Purpose purpose, Index first, Index count,
                                  const MatrixXd& shifts) const {
    const Index n = design_.rows;
    std::vector<Random> streams;
    streams.reserve(count);
    for (Index r = 0; r < count; ++r) streams.emplace_back(simulation_.seed, purpose, first + r);
    MatrixXd block(std::min<Index>(n, 256), count);
    MatrixXd sums(count, design_.cols);
    VectorXd power = VectorXd::Zero(count);
    for (Index row = 0; row < n; row += block.rows()) {
      const Index height = std::min(block.rows(), n - row);
      const MatrixView rows = design_.middle_rows(row, height);
      for (Index r = 0; r < count; ++r) {
        auto y = block.col(r).head(height);
        streams[r].fill(span_of(y), simulation_.noise, problem_.sigma);
        if (simulation_.training || simulation_.test) power[r] += y.squaredNorm() / n;
        y += signal_.segment(row, height);
      }
      const MatrixView y = MatrixView(block).middle_rows(0, height);
      if (shifts.size() > 0) linalg::blas::gemm(rows, shifts, y, 1, true);
      linalg::blas::gemm(y.transposed(), rows, sums, 1, row > 0);
    }
    return {linalg::product(sums, problem_.directions) * (n * roots_).cwiseInverse().asDiagonal(),
            power};
  }

  MatrixView design_;
  const theory::Problem& problem_;
  const Simulation& simulation_;
  VectorXd signal_;
  VectorXd roots_;         // √μ
  MatrixXd kept_;          // f: rank × penalties
  MatrixXd lost_;          // l
  MatrixXd square_terms_;  // f², −2fl and l², stacked
};

}  // namespace

Simulated simulate(const Eigen::Ref<const MatrixXd>& design, const VectorXd& theta,
                   const theory::Problem& problem, const VectorXd& lambdas,
                   const Simulation& simulation) {
  const Simulator simulator(design, theta, problem, lambdas, simulation);
  // Batches depend on the problem alone, so the thread count changes no sum. Wide ones use BLAS
  // better; narrow ones keep a small problem in the nearest cache.
  const Index widest = design.size() > 50'000 ? 256 : 64;
  const Index batches = (simulation.repeats + widest - 1) / widest;
  std::vector<std::array<Moments, 4>> parts(batches);
  const auto start = [&](Index batch) { return simulation.repeats * batch / batches; };
  linalg::parallel_for(
      batches, linalg::thread_count(simulation.execution),
      [&](Index batch, int /*worker*/) {
        parts[batch] = simulator.run(start(batch), start(batch + 1) - start(batch));
      },
      simulation.execution.interrupted);
  const auto total = [&](std::size_t quantity) {
    Moments moments;
    for (const auto& part : parts) moments.merge(part[quantity]);
    return moments.estimate();
  };
  return {total(0), total(1), total(2), total(3)};
}

}  // namespace ridgeback::lab
