#include "solvers/descent/net_folds.hpp"

#include <algorithm>

#include "solvers/descent/covariances.hpp"
#include "solvers/route.hpp"
#include "solvers/scaled_design.hpp"
#include "solvers/validation.hpp"

namespace ridgeback::engine {
namespace {

/// Whether the test rows divide the data, and each fold trains on all the rest.
bool is_partition(const Backend& backend, const Folds& folds, Index rows) {
  const Index count = std::ssize(folds.splits);
  std::vector<std::int32_t> owners(rows, -1);
  for (std::int32_t k = 0; k < count; ++k) {
    for (const Index row : folds.splits[k].test) {
      if (std::exchange(owners[row], k) >= 0) return false;
    }
  }
  if (std::ranges::find(owners, -1) != owners.end()) return false;
  std::vector<char> complements(count);
  backend.for_each(count, backend.workers(), [&](Index k, int) {
    const auto& [train, test] = folds.splits[k];
    Index previous = -1;
    complements[k] = char(std::ssize(train) + std::ssize(test) == rows &&
                          std::ranges::all_of(train, [&](Index row) {
                            return row > std::exchange(previous, row) && owners[row] != k;
                          }));
  });
  return std::ranges::find(complements, 0) == complements.end();
}

NetFolds::Judge judge_by(const Scatter& test, const NetProblem& problem) {
  return [&](Index penalties, const NetFolds::Solve& solve) {
    Averages scores{MatrixXd(penalties, test.targets()), MatrixXd::Zero(penalties, test.targets())};
    for (Index k = 0; k < test.targets(); ++k)
      scores.means.col(k) = scatter_errors(test, problem.scaling(), k, solve(k));
    return scores;
  };
}

/// Reads the rows once: a fold trains on the merged scatter of the others.
class MergedFolds final : public NetFolds {
 public:
  MergedFolds(const Rows& rows, const Objective& objective, const Folds& folds)
      : backend_(*rows.backend),
        objective_(objective),
        first_unscaled_(rows.first_unscaled),
        before_(1) {
    for (Index k = 0; k < std::ssize(folds.splits); ++k) {
      tests_.push_back(scatter_of(fold_rows(rows, folds, k, &Split::test)));
      before_.push_back(before_.back());
      before_.back().merge(tests_.back());
    }
    after_.resize(tests_.size());
    for (std::size_t k = tests_.size() - 1; k > 0; --k) {
      after_[k - 1] = after_[k];
      after_[k - 1].merge(tests_[k]);
    }
  }

  [[nodiscard]] std::unique_ptr<NetProblem> whole() const override {
    return scatter_problem(before_.back(), objective_, first_unscaled_);
  }

  [[nodiscard]] FoldScores scores(Visit visit) const override {
    return side_by_side(backend_, std::ssize(tests_), [this, visit = std::move(visit)](Index k) {
      Scatter train = before_[k];
      train.merge(after_[k]);
      const auto problem = scatter_problem(std::move(train), objective_, first_unscaled_);
      return visit(k, *problem, judge_by(tests_[k], *problem));
    });
  }

 private:
  const Backend& backend_;
  Objective objective_;
  std::optional<Index> first_unscaled_;
  std::vector<Scatter> tests_, before_, after_;
};

/// Reads each fold's rows anew.
class SeparateFolds final : public NetFolds {
 public:
  SeparateFolds(const Rows& rows, Objective objective, const Folds& folds, Score score)
      : rows_(rows), objective_(std::move(objective)), folds_(folds), score_(score) {}

  [[nodiscard]] std::unique_ptr<NetProblem> whole() const override {
    return net_problem(rows_, objective_, true);
  }

  [[nodiscard]] FoldScores scores(Visit visit) const override {
    return side_by_side(*rows_.backend, 1, [this, visit = std::move(visit)](Index k) {
      const auto problem =
          net_problem(fold_rows(rows_, folds_, k, &Split::train), objective_, true);
      const ScaledDesign test(fold_rows(rows_, folds_, k, &Split::test), problem->scaling());
      return visit(k, *problem, [&](Index penalties, const Solve& solve) {
        return held_out_scores(test, score_, penalties, [&](Index target) -> Solutions {
          return [points = solve(target), terms = rows_.terms](Range some) {
            RowMatrix u(terms, some.size);
            for (Index l = 0; l < some.size; ++l) u.col(l) = points[some.first + l].dense(terms);
            return u;
          };
        });
      });
    });
  }

 private:
  const Rows& rows_;
  Objective objective_;
  const Folds& folds_;
  Score score_;
};

}  // namespace

std::unique_ptr<NetProblem> net_problem(const Rows& rows, const Objective& objective,
                                        bool is_path) {
  return descends_on_summary(rows, is_path)
             ? scatter_problem(scatter_of(rows), objective, rows.first_unscaled)
             : working_set_problem(rows, objective);
}

std::unique_ptr<NetFolds> NetFolds::of(const Rows& rows, const Objective& objective,
                                       const Folds& folds, Score score) {
  folds.check(rows.rows);
  constexpr double most_cells = 3e7;
  const double cells =
      double(folds.splits.size()) * double(rows.terms) * double(rows.terms + rows.targets);
  if (score == Score::squared_error && descends_on_summary(rows, true) && cells <= most_cells &&
      is_partition(*rows.backend, folds, rows.rows)) {
    return std::make_unique<MergedFolds>(rows, objective, folds);
  }
  return std::make_unique<SeparateFolds>(rows, objective, folds, score);
}

}  // namespace ridgeback::engine
