// The search for many targets' proportions; see choose_among_candidates.

#include <cmath>
#include <random>

#include "validation/groups/group_choice.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;
using Eigen::indexing::all;

/// Proportions, the eigenvectors of their Σ γ_g·K_g, and what each scale of them does to those.
struct Candidate {
  Candidate(const GroupedSystem& problem, VectorXd given) : proportions(std::move(given)) {
    const Backend& backend = problem.backend();
    const Array exact = problem.kernels->sum(proportions);
    VectorXd values;
    if (!backend.eigensystem(exact, values) || !(values.maxCoeff() > 0)) return;
    values = values.cwiseMax(0.0);
    // From where the largest direction hardly counts to where the smallest are rounding.
    constexpr double per_decade = 6, decades_below = 3, decades = 14;
    const double first = std::ceil(-per_decade * (std::log10(values.maxCoeff()) + decades_below));
    const double steps = per_decade * decades;
    scales =
        Eigen::pow(10.0, ArrayXd::LinSpaced(Index(steps), first, first + steps - 1) / per_decade);
    const Eigen::ArrayXXd raised = 1 + (values * scales.transpose()).array();
    filters = raised.inverse();
    inflation = (raised.log().colwise().sum() / problem.free_rows).exp();
    traces.resize(proportions.size(), scales.size());
    backend.multiply(problem.kernels->forms(exact), filters, traces, false);
    // Sums of squares with positive weights lose nothing in float.
    rotation = backend.clone(exact.transposed(), float32);
  }

  VectorXd proportions, scales;  ///< There are no scales if it is of no use.
  MatrixXd filters;              ///< 1/(1 + scale·e): directions × scales.
  ArrayXd inflation;             ///< What turns a misfit into a score.
  MatrixXd traces;               ///< tr(P·K_g): groups × scales.
  Array rotation;                ///< The eigenvectors, a row each.
};

class Candidates {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  explicit Candidates(const GroupedSystem& problem)
      : problem_(problem), backend_(problem.backend()), kernels_(*problem.kernels) {
    const Index targets = problem.squares.size(), groups = problem.moments.rows();
    // Every target starts without any term.
    choice_ = {{VectorXd::Zero(groups)},
               std::vector<Index>(targets),
               VectorXd::Ones(targets),
               MatrixXd::Zero(groups, targets),
               problem.squares};
    scouts_.resize(std::min<Index>(targets, 512));
    for (Index s = 0; s < std::ssize(scouts_); ++s) scouts_[s] = s * targets / std::ssize(scouts_);
    proposals_.setZero(groups, std::ssize(scouts_));
    gains_.setZero(std::ssize(scouts_));
    const MatrixXd forms = kernels_.forms(problem.coordinates_of(scouts_));
    for (Index s = 0; s < gains_.size(); ++s)
      propose(s, forms.col(s), problem.moments.col(0), problem.squares[scouts_[s]]);
  }

  /// Lets each target move to the candidate, if that raises its evidence.
  void offer(const Candidate& candidate) {
    if (candidate.scales.size() == 0) return;
    const std::vector<Index> rungs = climb(candidate);
    for (Index k = 0; k < std::ssize(rungs); ++k) {
      if (rungs[k] < 0) continue;
      choice_.which[k] = std::ssize(choice_.proportions);
      choice_.scales[k] = candidate.scales[rungs[k]];
      choice_.degrees_of_freedom.col(k) =
          choice_.scales[k] * candidate.proportions.cwiseProduct(candidate.traces.col(rungs[k]));
    }
    choice_.proportions.push_back(candidate.proportions);

    std::vector<Index> moved, targets, own_rungs;
    for (Index s = 0; s < gains_.size(); ++s) {
      if (rungs[scouts_[s]] < 0) continue;
      moved.push_back(s);
      targets.push_back(scouts_[s]);
      own_rungs.push_back(rungs[scouts_[s]]);
    }
    const auto rotated = [&](const MatrixView& rotation, const MatrixXd& vectors) {
      return backend_.download(backend_.product(rotation, backend_.clone(vectors, float32)));
    };
    const MatrixXd filtered = rotated(candidate.rotation, problem_.coordinates_of(targets))
                                  .cwiseProduct(candidate.filters(all, own_rungs));
    const MatrixXd forms = kernels_.forms(rotated(candidate.rotation.transposed(), filtered));
    for (Index i = 0; i < std::ssize(moved); ++i) {
      propose(moved[i], forms.col(i), candidate.traces.col(own_rungs[i]),
              choice_.scores[targets[i]] / candidate.inflation[own_rungs[i]]);
    }
  }

  /// A scout's proposal, or nothing once the mean gain in log evidence is not worth having.
  std::optional<VectorXd> draw() {
    if (!(gains_.mean() > 0.02)) return {};
    double place = gains_.sum() * double(bits_()) / double(bits_.max());
    Index s = 0;
    while (s + 1 < gains_.size() && (place -= gains_[s]) > 0) ++s;
    gains_[s] = 0;
    return proposals_.col(s);
  }

  GroupChoice choice() && { return std::move(choice_); }

 private:
  /// Lowers the scores where it can. Returns each target's rung, or −1 where none is better.
  std::vector<Index> climb(const Candidate& candidate) {
    const Array& basis = candidate.rotation;
    const Array filters = backend_.clone(MatrixView(candidate.filters).transposed(), float32);
    std::vector<Index> rungs(problem_.squares.size(), -1);
    const Pass pass(backend_, std::ssize(rungs), 512);
    std::vector<Scratch> rounded(pass.workers()), rotated(pass.workers());
    pass.run([&](Range tile, int worker) {
      const MatrixView y = rounded[worker].get(backend_, basis.rows, tile.size, float32);
      const MatrixView c = rotated[worker].get(backend_, basis.rows, tile.size, float32);
      backend_.copy(problem_.coordinates.middle_cols(tile.first, tile.size), y);
      backend_.multiply(basis, y, c, false);
      backend_.transform(c, {.store = Transform::Store::square}, c);
      const MatrixXd misfits = backend_.download(backend_.product(filters, c));
      for (Index k = tile.first; k < tile.first + tile.size; ++k) {
        Index rung = 0;
        const double score =
            ((misfits.col(k - tile.first).array() + problem_.rest[k]) * candidate.inflation)
                .minCoeff(&rung);
        if (!(score < choice_.scores[k])) continue;
        choice_.scores[k] = score;
        rungs[k] = rung;
      }
    });
    return rungs;
  }

  /// Fisher's scoring, from aᵀK_g·a and tr(P·K_g) with a = P·y. It takes P·K_g to have ρ equal
  /// eigenvalues, with ρ rising from K_g's own effective rank by the degrees of freedom. Unlike the
  /// plain update, it can both drop a group and bring one back.
  void propose(Index scout, const ArrayXd& forms, const ArrayXd& traces, double misfit) {
    const Index k = scouts_[scout];
    const ArrayXd now = choice_.scales[k] * choice_.proportions[choice_.which[k]];
    const Eigen::ArrayXXd moments = problem_.moments;
    const ArrayXd dimensions =
        (now * traces + moments.col(0).square() / moments.col(1)).min(kernels_.sizes().array());
    const ArrayXd excess = forms / traces * (problem_.free_rows / misfit);
    const Eigen::ArrayX<bool> counts = traces > 0 && excess.isFinite() && dimensions.isFinite();
    const ArrayXd next = counts.select((now + dimensions * (excess - 1) / traces).max(0.0), 0);
    const ArrayXd growth = (1 + (next - now) * traces / dimensions).max(1e-12);
    proposals_.col(scout) = next;
    gains_[scout] =
        counts.select(dimensions * (excess * (1 - 1 / growth) - growth.log()), 0).max(0.0).sum() /
        2;
  }

  const GroupedSystem& problem_;
  const Backend& backend_;
  const GroupKernels& kernels_;
  GroupChoice choice_;
  std::vector<Index> scouts_;  ///< The targets that propose.
  MatrixXd proposals_;
  ArrayXd gains_;
  std::minstd_rand bits_;
};

}  // namespace

GroupChoice choose_among_candidates(const GroupedSystem& problem, Index most_candidates) {
  Candidates candidates(problem);
  // Eigensolvers run best side by side. The batch is fixed, so that the threads change no choice.
  constexpr Index batch = 4;
  const ArrayXd traces = problem.moments.col(0);
  std::vector<VectorXd> drawn{(traces > 0).cast<double>(),
                              (traces > 0).select(traces.inverse(), 0)};
  for (Index count = 0; !drawn.empty();) {
    const Index size = std::ssize(drawn);
    std::vector<std::optional<Candidate>> ready(size);
    problem.backend().for_each(size, workers_for(problem, size),
                               [&](Index k, int) { ready[k].emplace(problem, drawn[k]); });
    for (const std::optional<Candidate>& candidate : ready) candidates.offer(*candidate);
    count += size;
    drawn.clear();
    while (count < most_candidates && std::ssize(drawn) < batch) {
      std::optional<VectorXd> next = candidates.draw();
      if (!next) break;
      drawn.push_back(*std::move(next));
    }
  }
  return std::move(candidates).choice();
}

}  // namespace ridgeback::engine
