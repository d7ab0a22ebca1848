#include "validation/folds/cross_validation.hpp"

#include <cmath>

#include "data/chosen_targets.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/rotation.hpp"
#include "validation/folds/fold_errors.hpp"
#include "validation/folds/squares_form.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::engine {
namespace {

/// Labels rows so that two share a label if no training or test set holds just one of them.
/// Returns how many labels there are, or 0 if a set repeats a row or there are more than `most`.
int label_parts(const Folds& folds, Index rows, int most, std::vector<int>& labels) {
  labels.assign(rows, 0);
  std::vector<Index> sizes{rows};
  std::vector<int> last_set(rows, -1);
  int set = 0;
  for (const Split& split : folds.splits) {
    for (const std::vector<Index>* members : {&split.test, &split.train}) {
      std::vector<Index> inside(sizes.size());
      for (const Index row : *members) {
        if (std::exchange(last_set[row], set) == set) return 0;
        ++inside[labels[row]];
      }
      ++set;
      std::vector<int> moved_to(inside.size());
      for (int label = 0; label < std::ssize(inside); ++label) {
        const bool divided = inside[label] > 0 && inside[label] < sizes[label];
        moved_to[label] = divided ? static_cast<int>(sizes.size()) : label;
        if (!divided) continue;
        sizes[label] -= inside[label];
        sizes.push_back(inside[label]);
      }
      if (std::ssize(sizes) > most) return 0;
      if (sizes.size() == inside.size()) continue;
      for (const Index row : *members) labels[row] = moved_to[labels[row]];
    }
  }
  return static_cast<int>(sizes.size());
}

bool trains_on_all_other_rows(const Split& split, Index rows) {
  std::vector<int> uses(rows);
  for (const auto* members : {&split.train, &split.test}) {
    for (const Index row : *members) ++uses[row];
  }
  return std::ranges::count(uses, 1) == rows;
}

}  // namespace

CrossValidation::CrossValidation(const Rows& rows, const Objective& objective, const Folds& folds,
                                 FoldSpectra* kept)
    : rows_(rows), objective_(objective), folds_(folds), kept_(kept) {
  folds.check(rows.rows);
  if (kept == nullptr) summarise_parts();
}

void CrossValidation::summarise_parts() {
  const Index order = rows_.terms + rows_.targets;
  const auto is_tall = [&](const Split& split) {
    return std::ssize(split.train) > rows_.terms + 1;
  };
  if (rows_.is_kernel || rows_.positive_rows < rows_.rows ||
      !std::ranges::all_of(folds_.splits, is_tall) ||
      !plan(rows_, objective_.fit_intercept, Purpose::path).few_targets) {
    return;
  }
  constexpr Index most_bytes = Index{1} << 30;
  const Index most = std::min(
      {2 * std::ssize(folds_.splits) + 2, most_bytes / (8 * order * order), rows_.rows / 64});
  const int count = label_parts(folds_, rows_.rows, static_cast<int>(most), part_of_row_);
  std::vector<std::vector<Index>> members(count);
  for (Index row = 0; count > 0 && row < rows_.rows; ++row)
    members[part_of_row_[row]].push_back(row);
  parts_.reserve(count);
  for (std::vector<Index>& part : members) {
    parts_.emplace_back(Rows(rows_.backend, rows_.source->subset(std::move(part))), Objective{},
                        Plan{});
  }
}

std::vector<const System*> CrossValidation::parts_of(const std::vector<Index>& rows) const {
  std::vector<char> present(parts_.size());
  for (const Index row : rows) present[part_of_row_[row]] = 1;
  std::vector<const System*> parts;
  for (std::size_t p = 0; p < parts_.size(); ++p) {
    if (present[p] != 0) parts.push_back(&parts_[p]);
  }
  return parts;
}

System CrossValidation::whole() const {
  if (parts_.empty()) return system_for_path(rows_, objective_);
  std::vector<const System*> parts;
  parts.reserve(parts_.size());
  for (const System& part : parts_) parts.push_back(&part);
  return {rows_, objective_, parts};
}

Decomposition CrossValidation::trained(Index fold, double least_alpha) const {
  const std::vector<Index>& train = folds_.splits[fold].train;
  const Rows rows = fold_rows(rows_, folds_, fold, &Split::train);
  if (kept_ != nullptr) {
    std::optional<Decomposition>& old = (*kept_)[fold];
    if (old && old->spectrum.least_served * old->system.alpha_unit <= 1.000001 * least_alpha)
      return old->with_targets(rows);
    return old.emplace(
        Decomposition::for_penalties(system_for_path(rows, objective_), least_alpha));
  }
  return Decomposition::for_penalties(parts_.empty() ? system_for_path(rows, objective_)
                                                     : System(rows, objective_, parts_of(train)),
                                      least_alpha);
}

bool CrossValidation::leaving_out_pays(const Decomposition& whole, Index penalties) const {
  if (!whole.system.wide() || whole.spectrum.unpenalised > 0 || objective_.standardize ||
      rows_.positive_rows < rows_.rows || whole.system.plan.gram == float32) {
    return false;
  }
  double by_blocks = 0, by_refits = 0;  // In operations, roughly.
  for (const Split& split : folds_.splits) {
    if (!trains_on_all_other_rows(split, rows_.rows)) return false;
    const auto n = double(rows_.rows), m = double(split.test.size()), t = double(rows_.targets);
    by_blocks += double(penalties) * m * n * (m + double(size_of(rows_.scalar)) / 4 * t);
    by_refits +=
        (n - m) * ((n + m) * double(rows_.terms) + 8 * (n - m) * (n - m) + t * (2 * n + 10 * m));
  }
  return by_blocks < by_refits;
}

bool CrossValidation::squares_suffice(Score score) const {
  // A single split takes its standard error from the scatter of the rows' losses.
  return (score == Score::squared_error || score == Score::r2) && folds_.splits.size() > 1;
}

std::vector<Averages> CrossValidation::borrowed_scores(const CrossValidation& of_terms,
                                                       const Decomposition& whole, Range some,
                                                       Score score, const VectorXd& alphas) const {
  std::vector<Rows> tests;
  for (Index fold = some.first; fold < some.first + some.size; ++fold)
    tests.push_back(fold_rows(rows_, folds_, fold, &Split::test));
  std::vector<std::optional<SquaresForm>> forms(some.size);
  rows_.backend->for_each(some.size, static_cast<int>(some.size), [&](Index k, int) {
    const Index fold = some.first + k;
    if (!trains_on_all_other_rows(folds_.splits[fold], rows_.rows) ||
        rows_.positive_rows - tests[k].positive_rows <= rows_.terms + 1 ||
        !SquaresForm::pays(tests[k], whole.spectrum.rank, alphas.size())) {
      return;
    }
    const Decomposition train =
        of_terms.trained(fold, whole.spectrum.hidden_rank ? alphas.minCoeff() : 0);
    if (train.spectrum.rank > 0) forms[k].emplace(train, tests[k], alphas, whole);
  });
  std::vector<Averages> scores;
  for (Index k = 0; k < some.size; ++k) {
    const auto sums = forms[k] ? forms[k]->sums() : std::nullopt;
    forms[k].reset();
    scores.push_back(sums ? Judged{tests[k], whole.system.y}.scores(score, *sums)
                          : refit_scores(some.first + k, tests[k], score, alphas));
  }
  return scores;
}

Averages CrossValidation::refit_scores(Index fold, const Rows& test, Score score,
                                       const VectorXd& user_alphas) const {
  const Decomposition train = trained(fold, user_alphas.minCoeff());
  const VectorXd alphas = train.system.internal_alphas(user_alphas);
  const Judged judged{test, train.system.y};
  if (score == Score::accuracy) {
    MatrixXd errors;
    errors_on_rows(train, test, alphas, linalg::Loss::squared, false, &errors);
    return judged.scores_of_errors(score, std::move(errors));
  }
  const bool may_skip_rows = squares_suffice(score) && !train.is_close(alphas.minCoeff()) &&
                             !needs_rotation(train, alphas.minCoeff());
  if (may_skip_rows && SquaresForm::pays(test, train.spectrum.rank, alphas.size()) &&
      (parts_.empty() || test.rows < alphas.size() * test.terms)) {
    if (const auto sums = SquaresForm(train, test, user_alphas).sums())
      return judged.scores(score, *sums);
  }
  if (may_skip_rows && !parts_.empty() && test.rows > 2 * test.terms) {
    const System summary(test, {}, parts_of(folds_.splits[fold].test));
    if (const auto sums = errors_from_summary(train, summary, alphas))
      return judged.scores(score, *sums);
  }
  return judged.scores(score, errors_on_rows(train, test, alphas, loss_for(score)));
}

Curve CrossValidation::validate(const Decomposition& whole, const Tuning& tuning,
                                const VectorXd& alphas) const {
  const Array basis =
      leaving_out_pays(whole, alphas.size())
          ? unreflected_basis(whole, float64, whole.system.internal_alphas(alphas).minCoeff())
          : Array{};
  // An eigensolver gains little from threads, so the folds' run side by side if memory allows.
  std::optional<CrossValidation> of_terms;
  if (squares_suffice(tuning.score) && SquaresForm::can_borrow(whole) &&
      trains_on_all_other_rows(folds_.splits[0], rows_.rows))
    of_terms.emplace(Rows(rows_.backend, data::chosen_targets(rows_.source, {0})), objective_,
                     folds_, kept_);
  const Index workers = rows_.backend->workers();
  const bool forms_fit_together = workers * rows_.terms * rows_.terms <= Index{1} << 23;
  const Index order = std::min(rows_.rows, rows_.terms);
  const bool refits_together = !of_terms && basis.empty() && order >= 24 && order <= 1000 &&
                               rows_.rows <= 50 * order && !rows_.is_mapped &&
                               rows_.terms * rows_.targets <= Index{1} << 20;
  const auto score = [&](Index fold) {
    const Rows test = fold_rows(rows_, folds_, fold, &Split::test);
    if (basis.empty()) return refit_scores(fold, test, tuning.score, alphas);
    const std::optional<Averages> found = scores_by_leaving_out(
        whole, basis, folds_.splits[fold].test, whole.system.internal_alphas(alphas),
        {test, whole.system.y}, tuning.score, squares_suffice(tuning.score));
    return found ? *found : refit_scores(fold, test, tuning.score, alphas);
  };
  const auto borrow = [&](Range left) {
    left.size = forms_fit_together && 2 * left.size > workers ? std::min(left.size, workers) : 1;
    return borrowed_scores(*of_terms, whole, left, tuning.score, alphas);
  };
  Curve curve = validate_on_folds(
      rows_, folds_, tuning,
      of_terms ? borrow : side_by_side(*rows_.backend, refits_together ? workers : 1, score));
  curve.alphas = alphas;
  return curve;
}

MatrixXd CrossValidation::predictions(Index fold, const VectorXd& alphas, bool paired) const {
  const Decomposition train = trained(fold, alphas.minCoeff());
  // Their weights may all be zero, and do not bear on predictions, so they go unchecked.
  Rows test = rows_;
  test.source = rows_.source->subset(folds_.splits[fold].test);
  test.rows = test.source->shape().rows;
  MatrixXd errors;
  errors_on_rows(train, test, train.system.internal_alphas(alphas), linalg::Loss::squared, paired,
                 &errors);
  const Index penalties = paired ? 1 : alphas.size();
  Reader reader(test);
  return rows_.backend->download(reader.read(Part::targets, {0, test.rows}, {0, test.targets}))
             .replicate(1, penalties) -
         errors * VectorXd(train.system.y.unit.replicate(penalties, 1)).asDiagonal();
}

}  // namespace ridgeback::engine
