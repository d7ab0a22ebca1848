#include "ridgeback/batches.hpp"

#include <array>
#include <cmath>

#include "ridgeback/error.hpp"
#include "solvers/direct/rotation.hpp"
#include "summary/checks.hpp"
#include "summary/scatter_problem.hpp"
#include "validation/criteria.hpp"
#include "validation/leave_one_out/high_leverage.hpp"
#include "validation/leave_one_out/leave_one_out.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/scores.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {

using namespace engine;

namespace {

/// Rows laid out as HeldOutSums::extremes.
Data as_data(const MatrixView& rows, Index terms) {
  return {rows.middle_cols(0, terms), rows.middle_cols(terms, rows.cols - terms - 1),
          rows.middle_cols(rows.cols - 1, 1)};
}

MatrixXd copy_of(const Rows& rows, const std::vector<Index>& chosen) {
  const auto source = rows.source->subset(chosen);
  const Range all{0, std::ssize(chosen)};
  Reader reader(rows, *source);
  MatrixXd copy(all.size, rows.terms + rows.targets + 1);
  copy << reader.read(Part::terms, all, {0, rows.terms}).to_eigen(),
      reader.read(Part::targets, all, {0, rows.targets}).to_eigen(),
      reader.weights_on_host(all) * rows.weight_unit;
  return copy;
}

/// The summary of the rows of positive weight that are not listed.
Summary summary_without(const Rows& rows, const std::vector<Index>& listed,
                        const Execution& execution) {
  auto source = rows.source;
  if (!listed.empty()) {
    std::vector<Index> others;
    std::ranges::set_difference(rows.positive_indices(), listed, std::back_inserter(others));
    if (others.empty()) return {};
    source = source->subset(std::move(others));
  }
  const Design x(source);
  MatrixView outline;
  outline.rows = x.rows;
  outline.cols = rows.targets;
  Summary summary;
  summary.update({x, outline, {}}, execution);
  summary.settle(execution);
  return summary;
}

Decomposition decompose(const ScatterProblem& summed,
                        const std::optional<LeaveOneOut::Spectrum>& known) {
  if (!known) return Decomposition(summed.system());
  const auto& [values, basis, method, details] = *known;
  if (basis.rows() != summed.rows().terms || basis.cols() != values.size() ||
      !(details[0] >= 0 && details[0] <= double(values.size()))) {
    throw InvalidInput("the spectrum is not that of this summary; factor the summary again");
  }
  return {summed.system(), Spectrum::Saved{Index(details[0]), values, basis, method, details[1],
                                           details[2], details[3]}};
}

/// GCV's fit, if a few wild extrapolations have dictated the penalty of leave-one-out. The sums of
/// batches cannot tell which rows those are, but GCV gives every row the mean leverage.
std::optional<Fit> undictated_by_gcv(const Decomposition& whole, Tuning tuning, const Fit& tuned) {
  const Curve& curve = tuned.selection.value().curve;
  const Rows& rows = whole.system.rows;
  if (!tuning.grid.values.empty() || curve.score != Score::squared_error ||
      rows.positive_rows < 20 + 5 * rows.terms || !has_dominant_losses(curve))
    return {};
  tuning.criterion = Criterion::gcv;
  Fit fit = engine::tune(whole, tuning, nullptr);
  const auto near = [](const Curve& some, const Fit& at) {
    Index place = 0;
    (some.alphas.array() / at.model.alphas.mean()).log().abs().minCoeff(&place);
    return some.joint_scores()[place];
  };
  const Curve& by_gcv = fit.selection.value().curve;
  const double least = near(by_gcv, fit);
  if (!(near(curve, fit) > 2 * least && near(by_gcv, tuned) > 1.1 * least)) return {};
  return fit;
}

}  // namespace

void HeldOutSums::merge(const HeldOutSums& other, const Execution& execution) {
  if (other.errors.size() == 0) return;
  if (errors.size() == 0) {
    *this = other;
    return;
  }
  if (errors.rows() != other.errors.rows() || errors.cols() != other.errors.cols() ||
      totals.size() != other.totals.size() || extremes.cols() != other.extremes.cols()) {
    throw InvalidInput("the sums are for different penalties or columns; score all batches alike");
  }
  others.merge(other.others, execution);
  errors += other.errors;
  totals += other.totals;
  extreme_rows += other.extreme_rows;
  extremes.conservativeResize(extremes.rows() + other.extremes.rows(), Eigen::NoChange);
  extremes.bottomRows(other.extremes.rows()) = other.extremes;
}

struct LeaveOneOut::State {
  State(const Summary& summary, const Objective& objective, const Execution& execution,
        const std::optional<Spectrum>& known)
      : execution(execution),
        feature_names(summary.feature_names),
        target_names(summary.target_names),
        summed(summary.scatter(execution), objective, execution),
        whole(decompose(summed, known)),
        is_wide(plan(summed.rows(), objective.fit_intercept, Purpose::path).form == Form::dual),
        for_batches(whole) {
    require_two_rows(summed.rows());
    if (!is_wide) prepare_for_other_rows(for_batches, 0);
  }

  /// The whole fit, reading these real rows, which have weights unless their unit is 1.
  [[nodiscard]] Decomposition reading(const Rows& batch) const {
    Decomposition view = for_batches;
    const Rows& all = summed.rows();
    const Backend& backend = *batch.backend;
    Rows& rows = view.system.rows = batch;
    rows.scalar = all.scalar;
    rows.positive_rows = all.positive_rows;
    rows.total_weight = all.total_weight;
    rows.weight_unit = all.weight_unit;
    rows.inverse_weight_unit = backend.clone(VectorXd::Constant(1, 1 / all.weight_unit).eval());
    return view;
  }

  /// The rows' number, their weight, and their targets' Σ wy² about the whole's centre.
  [[nodiscard]] VectorXd totals(const Rows& rows) const {
    const Columns& y = whole.system.y;
    const Columns own = measure(rows, Part::targets, true);
    const VectorXd gap = (own.shift - y.shift) + (own.offset - y.offset);
    const double weight = rows.total_weight * (rows.weight_unit / summed.rows().weight_unit);
    VectorXd result(2 + rows.targets);
    result << double(rows.positive_rows), weight,
        weight * (gap.cwiseQuotient(y.unit).cwiseAbs2() +
                  own.deviation.cwiseProduct(own.unit).cwiseQuotient(y.unit).cwiseAbs2());
    return result;
  }

  void require_same_rows(const HeldOutSums& sums) const {
    const Rows& all = summed.rows();
    VectorXd expected(2 + all.targets);
    expected << double(all.positive_rows), all.total_weight,
        all.total_weight * whole.system.y.spread.cwiseAbs2();
    const Index rows = sums.totals.size() == expected.size() ? Index(sums.totals[0]) : 0;
    if (rows == all.positive_rows &&
        ((sums.totals - expected).array().abs() <= 1e-9 * (expected.array() + all.total_weight))
            .all())
      return;
    throw InvalidInput("the batches changed between passes: the first had ", all.positive_rows,
                       " rows of positive weight, and a later one ", rows,
                       rows == all.positive_rows ? " with other values" : "",
                       "\nhint: leave-one-out reads the same rows twice; GCV reads them once");
  }

  /// The sums of all rows at once, as the engine finds them on whichever side suits them.
  [[nodiscard]] ErrorSums errors_of_all(const MatrixView& rows, const VectorXd& user_alphas) const {
    const System& system = whole.system;
    Rows all = *batch_rows(as_data(rows, system.rows.terms), execution);
    all.scalar = system.rows.scalar;
    const Decomposition own(all, system.objective);
    ErrorSums sums = leave_one_out(own, own.system.internal_alphas(user_alphas));
    for (const double alpha : user_alphas) {
      if (alpha <= doubtful_alpha) continue;
      std::string text =
          validation_warning(own, Criterion::leave_one_out, VectorXd::Constant(1, alpha));
      if (text.empty()) continue;
      doubtful_alpha = alpha;
      doubt = std::move(text);
    }
    const double w = own.system.rows.weight_unit / system.rows.weight_unit;
    for (Index k = 0; k < sums.cols(); ++k) {
      const double wv = w * std::pow(own.system.y.unit[k] / system.y.unit[k], 2);
      sums.col(k).array() *= Eigen::Array3d(wv, w * wv, wv * wv).replicate(user_alphas.size(), 1);
    }
    return sums;
  }

  /// Adds the errors of `rows`, given the summary of all others.
  void add_refits(const MatrixView& rows, const Summary& others, const VectorXd& alphas,
                  ErrorSums& sums) const {
    const Index terms = summed.rows().terms;
    Scatter rest = others.scatter(execution);
    rest.scalar = summed.rows().scalar;
    const ScatterProblem base(std::move(rest), whole.system.objective, execution);
    const Decomposition all = reading(*batch_rows(as_data(rows, terms), execution));
    const HighLeverage refits(all, base.system(all.system.kept_scales()), all.system.rows.source,
                              alphas.minCoeff());
    if (rows.rows > 1 && refits.is_tangled(alphas.minCoeff())) {
      const Index half = rows.rows / 2;
      const std::array halves{rows.middle_rows(0, half), rows.middle_rows(half, rows.rows - half)};
      for (const int k : {0, 1}) {
        Summary more = others;
        more.update(as_data(halves[1 - k], terms), execution);
        add_refits(halves[k], more, alphas, sums);
      }
      return;
    }
    for (Index l = 0; l < alphas.size(); ++l) {
      const MatrixXd errors = refits.at(alphas[l], {0, sums.cols()}).first;
      for (Index i = 0; i < rows.rows; ++i)
        add_losses(errors.row(i), refits.weights()[i], sums.middleRows(3 * l, 3));
    }
  }

  Execution execution;
  std::vector<std::string> feature_names, target_names;
  ScatterProblem summed;
  Decomposition whole;
  /// Wide data has every leverage near 1, and its rows take less room than its summary.
  bool is_wide;
  Decomposition for_batches;
  /// The largest alpha at which `errors_of_all` fell short of the promise, and how.
  mutable double doubtful_alpha = -1;
  mutable std::string doubt;
};

LeaveOneOut::LeaveOneOut(const Summary& summary, const Objective& objective,
                         const Execution& execution, const std::optional<Spectrum>& known) {
  require_summable({.objective = objective, .execution = execution});
  state_ = std::make_shared<State>(summary, objective, execution, known);
}

LeaveOneOut::Spectrum LeaveOneOut::spectrum() const {
  engine::Spectrum::Saved saved = state_->whole.spectrum.saved();
  return {std::move(saved.values), std::move(saved.basis), std::move(saved.method),
          Eigen::Vector4d(double(saved.unpenalised), saved.scaled_condition, saved.factor_error,
                          saved.pivot_error)};
}

HeldOutSums LeaveOneOut::score(const Data& given, const VectorXd& alphas, bool set_aside,
                               const Execution& execution) const {
  const Rows& all = state_->summed.rows();
  const bool needs_weights = given.weights.empty() && all.weight_unit != 1;
  const VectorXd ones = VectorXd::Ones(needs_weights ? given.x.rows : 0);
  const std::optional<Rows> rows =
      batch_rows({given.x, given.y, needs_weights ? MatrixView(ones) : given.weights}, execution);
  if (!rows) return {};
  if (rows->terms != all.terms || rows->targets != all.targets) {
    throw InvalidInput("the batch has ", rows->terms, " features and ", rows->targets,
                       " target(s), but the summary has ", all.terms, " and ", all.targets,
                       "\nhint: give the same batches on every pass");
  }
  const Decomposition view = state_->reading(*rows);
  const bool is_wide = state_->is_wide;
  std::vector<Index> extreme = is_wide ? rows->positive_indices() : std::vector<Index>();
  HeldOutSums sums{
      .errors = is_wide ? ErrorSums::Zero(3 * alphas.size(), all.targets)
                        : leave_one_out(view, view.system.internal_alphas(alphas), &extreme),
      .totals = state_->totals(*rows),
      .extreme_rows = std::ssize(extreme),
      .extremes = MatrixXd(0, all.terms + all.targets + 1)};
  if (!sums.errors.allFinite()) data::require_finite(*rows->source, Part::terms, {0, rows->rows});
  if (!set_aside) return sums;
  if (!extreme.empty()) sums.extremes = copy_of(*rows, extreme);
  sums.others = summary_without(*rows, extreme, execution);
  return sums;
}

HeldOutSums LeaveOneOut::refit(HeldOutSums sums, const VectorXd& alphas) const {
  state_->require_same_rows(sums);
  const Rows& all = state_->summed.rows();
  if (sums.extremes.rows() != sums.extreme_rows || sums.errors.rows() != 3 * alphas.size() ||
      sums.others.rows() + sums.extreme_rows != all.positive_rows) {
    throw InvalidInput("a refit needs every batch scored at these penalties, with set_aside");
  }
  if (sums.others.rows() == 0) {
    sums.errors = state_->errors_of_all(sums.extremes, alphas);
  } else if (sums.extreme_rows > 0) {
    state_->add_refits(sums.extremes, sums.others, state_->whole.system.internal_alphas(alphas),
                       sums.errors);
  }
  return {.errors = std::move(sums.errors), .totals = std::move(sums.totals)};
}

Fit LeaveOneOut::tune(const Tuning& tuning, const ScoreAll& score_all) const {
  require_summable({.tuning = tuning});
  const Decomposition& whole = state_->whole;
  const Evaluator on_batches = [&](const VectorXd& alphas) {
    const HeldOutSums sums = score_all(alphas);
    state_->require_same_rows(sums);
    if (sums.extreme_rows > 0 || sums.errors.rows() != 3 * alphas.size())
      throw InvalidInput("the sums lack some rows or penalties; refit the extreme rows");
    Averages scores = Judged{whole.system.rows, whole.system.y}.scores(tuning.score, sums.errors);
    return Curve{.alphas = alphas,
                 .scores = std::move(scores.means),
                 .standard_errors = std::move(scores.standard_errors)};
  };
  const bool reads_rows = tuning.criterion == Criterion::leave_one_out;
  Fit fit = engine::tune(whole, tuning, nullptr, reads_rows ? on_batches : Evaluator());
  const std::optional<Fit> by_gcv =
      reads_rows ? undictated_by_gcv(whole, tuning, fit) : std::nullopt;
  if (by_gcv) fit = *by_gcv;
  state_->summed.qualify(fit);
  if (reads_rows && fit.model.alphas.minCoeff() <= state_->doubtful_alpha)
    fit.report.accuracy_warning = state_->doubt;
  if (std::string& warning = fit.report.accuracy_warning; by_gcv) {
    warning.append(warning.empty() ? "" : ". Also, ")
        .append(
            "a few outlying rows would dictate the penalty of leave-one-out, so GCV chose it; "
            "correct them if they are mistakes, or give a grid");
  }
  fit.model.feature_names = state_->feature_names;
  fit.model.target_names = state_->target_names;
  return fit;
}

Fit fit_batches(const Batches& batches, const Options& options) {
  require_summable(options);
  const Execution& execution = options.execution;
  Summary summary;
  batches([&](const Data& batch) { summary.update(batch, execution); });
  if (!options.penalty.values.empty() || options.tuning.criterion != Criterion::leave_one_out)
    return summary.fit(options);
  const LeaveOneOut scorer(summary, options.objective, execution);
  bool set_aside = false;
  const auto pass = [&](const VectorXd& alphas) {
    HeldOutSums sums;
    batches([&](const Data& batch) {
      sums.merge(scorer.score(batch, alphas, set_aside, execution), execution);
    });
    return sums;
  };
  return scorer.tune(options.tuning, [&](const VectorXd& alphas) {
    if (!set_aside) {
      HeldOutSums sums = pass(alphas);
      if (sums.extreme_rows == 0) return sums;
      set_aside = true;
    }
    return scorer.refit(pass(alphas), alphas);
  });
}

}  // namespace ridgeback
