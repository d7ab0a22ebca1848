// A pass over all terms is bound by memory, and costs little more for twelve residuals than for
// one. So several penalties are solved on the terms likeliest to enter, and then checked together.

#include <algorithm>
#include <numeric>

#include "solvers/descent/losses.hpp"
#include "solvers/descent/net_problem.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {
namespace {

/// Some terms of a design, which only grow, with their columns and Gram matrix while these pay.
class WorkingSet {
 public:
  WorkingSet(const ScaledDesign& design, Index target)
      : target(design.targets({target, 1})), holds(design.rows.terms), design_(design) {}

  [[nodiscard]] Index size() const { return std::ssize(terms); }

  void add(const std::vector<Index>& fresh) {
    const Index old = size(), count = std::ssize(fresh), n = target.size();
    for (const Index term : fresh) holds[term] = true;
    terms.insert(terms.end(), fresh.begin(), fresh.end());
    // Sparse columns are spelt out if they are few and not very sparse.
    const bool is_very_sparse =
        design_.rows.dense_terms && design_.noise() < 100 * epsilon(float64);
    constexpr double few_cells = 1e6;
    packed_ = !design_.rows.sparse_entries ||
              (!is_very_sparse && double(n) * double(size()) <= few_cells);
    const Index largest_gram = std::max<Index>(2 * n, 512);
    with_gram_ = packed_ && size() <= largest_gram;
    if (!packed_) columns_ = {};
    if (!with_gram_) gram_ = {};
    if (!packed_ || count == 0) return;

    const Backend& backend = *design_.rows.backend;
    // Room that is never written to costs nothing.
    const Index capacity =
        std::min(size() + std::clamp<Index>(4096, size(), 7 * size()), design_.rows.terms);
    if (size() > columns_.cols) enlarge(columns_, n, old, n, capacity);
    const MatrixView added = columns_.middle_cols(old, count);
    design_.write_columns(fresh, added);
    if (!with_gram_) return;
    const Index order = std::min(capacity, largest_gram);
    if (size() > gram_.cols) enlarge(gram_, old, old, order, order);
    backend.multiply(columns_.middle_cols(0, old).transposed(), added,
                     gram_.block(0, old, old, count), false);
    MatrixXd corner = MatrixXd::Zero(count, count);
    backend.add_gram(added, 1, corner, {});
    corner.diagonal() /= 2;
    backend.copy(corner, gram_.block(old, old, count, count));
    backend.transform(MatrixView(corner).transposed(), {.store = Transform::Store::add},
                      gram_.block(old, old, count, count));
    backend.copy(gram_.block(0, old, old, count).transposed(), gram_.block(old, 0, count, old));
    right_.conservativeResize(size());
    backend.multiply(added.transposed(), target, right_.tail(count), false);
  }

  [[nodiscard]] std::unique_ptr<Loss> loss() const {
    if (with_gram_) {
      return gram_loss(gram_.block(0, 0, size(), size()), right_, target.squaredNorm());
    }
    return packed_ ? dense_loss(columns_.middle_cols(0, size()), target)
                   : sparse_loss(design_, terms, target);
  }

  /// b − Au for each column of u, which has a row for every term of the design.
  [[nodiscard]] RowMatrix residuals(const MatrixXd& u) const {
    if (!packed_) return (-design_.times(u)).colwise() + target;
    MatrixXd r = target.replicate(1, u.cols());
    design_.rows.backend->multiply(columns_.middle_cols(0, size()),
                                   MatrixXd(-u(terms, Eigen::indexing::all)), r, true);
    return r;
  }

  VectorXd target;
  std::vector<Index> terms;
  std::vector<bool> holds;

 private:
  void enlarge(Array& matrix, Index used_rows, Index used_cols, Index rows, Index cols) const {
    const Backend& backend = *design_.rows.backend;
    const Array old = std::exchange(matrix, backend.matrix(rows, cols));
    if (used_cols == 0) return;
    backend.copy(old.block(0, 0, used_rows, used_cols), matrix.block(0, 0, used_rows, used_cols));
  }

  const ScaledDesign& design_;
  bool packed_ = true, with_gram_ = true;
  Array columns_, gram_;
  VectorXd right_;
};

class PathWalk {
 public:
  PathWalk(const ScaledDesign& design, const PathRequest& request)
      : design_(design),
        request_(request),
        set_(design, request.target),
        terms_(design.rows.terms),
        pressures_(VectorXd::Zero(terms_)),
        last_(request.scaled_start(design.scaling)),
        earlier_(last_) {}

  std::vector<PathPoint> run() {
    set_.add(PathPoint({}, last_).support);
    press(request_.penalty(design_.scaling, 0), design_.transposed_times(set_.residuals(last_)));
    while (points_.size() < request_.strengths.size()) {
      grow();
      solve_batch();
      check_batch();
    }
    return std::move(points_);
  }

 private:
  /// A solution on the working set that the other terms have yet to confirm.
  struct Draft {
    VectorXd u;
    Descended how;
  };

  /// Records how near each term outside the set is to entering: above 1, it would. Returns whether
  /// any would.
  bool press(const NetPenalty& penalty, const VectorXd& correlations) {
    bool any = false;
    for (Index j = 0; j < terms_; ++j) {
      if (set_.holds[j]) continue;
      const double pressure = penalty.pull(correlations[j]) / std::max(penalty.l1[j], 1e-200);
      pressures_[j] = std::max(pressures_[j], pressure);
      any |= pressure > 1;
    }
    return any;
  }

  /// Adds the terms that would enter, at most doubling the set, and spare ones for the next batch.
  void grow() {
    std::vector<Index> outside;
    Index entering = 0;
    for (Index j = 0; j < terms_; ++j) {
      if (set_.holds[j] || design_.scaling.x.inverse_spreads[j] == 0) continue;
      outside.push_back(j);
      entering += pressures_[j] > 1;
    }
    const Index support = ((drafts_.empty() ? last_ : drafts_.back().u).array() != 0).count();
    constexpr Index fewest = 128;
    const Index wanted = std::max(std::min(entering + entering / 2, set_.size() + fewest),
                                  support + support / 2 + fewest - set_.size());
    const auto end = outside.begin() + std::clamp<Index>(wanted, 0, std::ssize(outside));
    std::ranges::nth_element(outside, end, {},
                             [&](Index j) { return std::pair(-pressures_[j], j); });
    outside.erase(end, outside.end());
    std::ranges::sort(outside);
    set_.add(outside);
    pressures_.setZero();
  }

  void solve_batch() {
    const Index first = std::ssize(points_);
    const Index most = std::min(std::ssize(request_.strengths) - first,
                                std::clamp<Index>((Index{1} << 23) / (terms_ + design_.rows.rows),
                                                  1, design_.rows.sparse_entries ? 4 : 12));
    const std::unique_ptr<Loss> loss = set_.loss();
    Index crowded = set_.size();
    for (Index l = 0; l < most; ++l) {
      if (l == std::ssize(drafts_)) {
        const auto before = [&](Index back) -> const VectorXd& {
          return l >= back ? drafts_[l - back].u : back - l == 1 ? last_ : earlier_;
        };
        drafts_.push_back({request_.predict(first + l, before(2), before(1))});
      }
      Draft& draft = drafts_[l];
      const NetPenalty all = request_.penalty(design_.scaling, first + l);
      DescentGoal goal = request_.goal;
      const int spent = draft.how.sweeps;
      goal.sweeps -= spent;
      if (goal.sweeps == 0) continue;
      VectorXd u = draft.u(set_.terms);
      draft.how = descend(*loss, {all.l1(set_.terms), all.l2(set_.terms), all.positive}, goal, u);
      draft.how.sweeps += spent;
      draft.u(set_.terms) = u;
      // Once the support has taken much of the spare capacity, it is likely to want terms outside.
      const Index support = (u.array() != 0).count();
      if (l == 0) crowded = support + (set_.size() - support) * 3 / 5;
      if (support > crowded && l + 1 >= std::ssize(drafts_) && set_.size() < terms_) break;
    }
  }

  /// Accepts the drafts up to the first that needs a further term.
  void check_batch() {
    const Index first = std::ssize(points_);
    MatrixXd u(terms_, std::ssize(drafts_));
    for (Index l = 0; l < u.cols(); ++l) u.col(l) = drafts_[l].u;
    const RowMatrix residuals = set_.residuals(u);
    const MatrixXd correlations = design_.transposed_times(residuals);
    bool accepting = true;
    for (Index l = 0; l < u.cols(); ++l) {
      Draft& draft = drafts_[l];
      const NetPenalty penalty = request_.penalty(design_.scaling, first + l);
      const bool incomplete = press(penalty, correlations.col(l));
      if (incomplete) {
        draft.how.optimality =
            penalty.judge(draft.u, correlations.col(l), residuals.col(l).squaredNorm());
      }
      accepting &= !incomplete || draft.how.optimality.meets(request_.goal.tolerance) ||
                   draft.how.sweeps >= request_.goal.sweeps;
      if (!accepting) continue;
      points_.emplace_back(draft.how, draft.u);
      earlier_ = std::exchange(last_, draft.u);
    }
    drafts_.erase(drafts_.begin(), drafts_.begin() + (std::ssize(points_) - first));
  }

  const ScaledDesign& design_;
  const PathRequest& request_;
  WorkingSet set_;
  Index terms_;
  VectorXd pressures_;
  VectorXd last_, earlier_;  // The two latest accepted solutions.
  std::vector<Draft> drafts_;
  std::vector<PathPoint> points_;
};

class WorkingSetProblem final : public NetProblem {
 public:
  WorkingSetProblem(const Rows& rows, const Objective& objective)
      : design_(rows, objective, SparseView::Format::csc) {
    static_cast<void>(design_.sparse(SparseView::Format::csr));  // Before threads share the design.
  }

  [[nodiscard]] const Scaling& scaling() const override { return design_.scaling; }
  [[nodiscard]] VectorXd correlations(Index target, const VectorXd& u) const override {
    RowMatrix residual = design_.targets({target, 1});
    if (u.size() > 0) residual -= design_.times(u);
    return design_.transposed_times(std::move(residual));
  }
  [[nodiscard]] std::vector<PathPoint> solve(const PathRequest& request) const override {
    return PathWalk(design_, request).run();
  }
  [[nodiscard]] const char* method() const override { return "working_sets"; }

 private:
  ScaledDesign design_;
};

}  // namespace

std::unique_ptr<NetProblem> working_set_problem(const Rows& rows, const Objective& objective) {
  return std::make_unique<WorkingSetProblem>(rows, objective);
}

}  // namespace ridgeback::engine
