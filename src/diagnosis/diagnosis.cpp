#include "ridgeback/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

#include "diagnosis/fit_charts.hpp"
#include "diagnosis/influence.hpp"
#include "report/shrinkage.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "theory/shares.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace report;

// These bound the page's size and cost.
constexpr Index most_targets = 4;
constexpr Index most_points = 2000;  // Shared among the targets.
constexpr Index most_leaders = 8;
constexpr double most_held_out_values = 1e7;

Penalties as_penalties(const VectorXd& lambdas) {
  return Penalties::lambda({lambdas.begin(), lambdas.end()});
}

Index place_of(double lambda, const VectorXd& lambdas) {
  return std::ranges::find(lambdas, lambda) - lambdas.begin();
}

std::string name_of(const Curve& curve) {
  constexpr std::array scores{"error", "absolute error", "R²", "correlation", "accuracy"};
  const char* score = scores.at(static_cast<std::size_t>(curve.score));
  if (curve.criterion == Criterion::leave_one_out) return join("leave-one-out ", score);
  if (curve.criterion == Criterion::folds) return join(score, " on the folds");
  return curve.criterion == Criterion::gcv ? "GCV error" : "evidence score";
}

/// Gathers what the targets share, then writes a section for each.
class Diagnosis {
 public:
  Diagnosis(const Path& path, const Data& data, const Fit& fit, const Execution& execution)
      : path_(path),
        data_(data),
        fit_(fit),
        targets_(std::min(fit.model.targets(), most_targets)),
        eigenvalues_(path.eigenvalues()),
        lambdas_(penalties(48)),
        risk_lambdas_(lambdas_),
        risk_(estimate_risk(path, lambdas_)),
        fitted_risk_(estimate_risk(path, fit.model)) {
    // One product serves all targets: on wide data it is a pass over the rows.
    const MatrixXd projections = path.projections();
    MatrixXd components(path.rank(), targets_ * lambdas_.size());
    for (Index column = 0; column < components.cols(); ++column) {
      const stats::Shares shares(eigenvalues_, lambdas_[column % lambdas_.size()]);
      components.col(column) = shares.kept * projections.col(column / lambdas_.size()).array() /
                               eigenvalues_.array().sqrt();
    }
    effects_ = fit.term_deviations.asDiagonal() * path.coefficients_of(components);
    if (path.rows() < 2) return;

    if (fit.selection) {
      curve_ = fit.selection->curve;
    } else {
      const bool exact = stats::all_rows_are_cheap(path, fit.model);
      curve_ =
          path.validate(exact ? Criterion::leave_one_out : Criterion::gcv, as_penalties(lambdas_));
    }
    if (curve_.score == Score::squared_error && curve_.criterion != Criterion::evidence) {
      // On the curve's own penalties, rising, the parts add up to it.
      std::vector<Index> rising(curve_.lambdas.size());
      std::iota(rising.begin(), rising.end(), 0);
      std::ranges::sort(rising, {}, [&](Index l) { return curve_.lambdas[l]; });
      if (rising.size() > 12) {
        risk_ = estimate_risk(path, risk_lambdas_ = curve_.lambdas(rising));
        risk_.add_new_rows(curve_.scores(rising, Eigen::indexing::all));
      }
      if (fit.selection) {
        fitted_risk_.add_new_rows(fit.selection->scores.transpose());
      } else {
        MatrixXd scores = fitted_risk_.risk;
        for (Index k = 0; k < targets_; ++k)
          scores(k) = curve_.scores(place_of(fit.model.lambdas[k], curve_.lambdas), k);
        fitted_risk_.add_new_rows(scores);
      }
    }
    influences_ = stats::most_influential(path, data, fit.model, targets_, most_leaders, execution);
    rows_ = stats::sample_rows(data, most_points / targets_);
    sampled_ = std::ssize(rows_);
    for (const auto& influence : influences_) {
      rows_.insert(rows_.end(), influence.rows.begin(), influence.rows.end());
    }
    // The engine holds out all targets at once, and on wide data all rows.
    const Index rows = fit.report.side == "rows" ? path.rows() : std::ssize(rows_);
    frames_ = penalties(20.0 * rows * fit.model.targets() <= most_held_out_values ? 20 : 0);
    held_out_ = path.held_out_rows(as_penalties(frames_), rows_);
  }

  [[nodiscard]] Index targets() const { return targets_; }

  [[nodiscard]] Section section(Index target, const Labels& labels) const {
    const double lambda = fit_.model.lambdas[target];
    const Index at = place_of(lambda, lambdas_);
    const double noise = risk_.noise[target];
    Section section{
        .title =
            "The penalty for " + (labels.targets.empty() ? join("target ", target + 1)
                                                         : printable(labels.targets[target], 100)),
        .subtitle =
            join("λ = ", number(lambda, 4), " (alpha = ", number(fit_.model.alphas[target], 4),
                 "), ", fit_.selection ? "chosen by the " + name_of(curve_) : "as given", "; ",
                 fit_.degrees_of_freedom[target], " degrees of freedom."),
        .findings = {join(
            "Of the expected error, ",
            dominant_error(noise, fitted_risk_.bias(target), fitted_risk_.variance(target),
                           risk_.spare_rows, "", fitted_risk_.new_rows(target)),
            ".")},
        .notes_title = "What the split of the error assumes",
        .notes = {"The target's mean is linear in the terms, and the noise is independent from row "
                  "to row with one variance (with weights, one inversely proportional to them). "
                  "Whatever the terms cannot express is counted as noise.",
                  join("σ² is estimated from least squares' residuals, with ",
                       counted(risk_.spare_rows, "row"),
                       " to spare. Noise, bias and variance add up to Mallows' estimate of the "
                       "error on these same rows with fresh noise. The cost of new rows is the "
                       "rest of the held-out error.")},
        .lambda = lambda};
    if (std::isnan(noise)) section.notes.pop_back();

    std::vector<Chart>& charts = section.charts;
    if (!rows_.empty()) add_validation(target, labels, section);
    if (!std::isnan(noise)) {
      charts.push_back(risk_chart(risk_lambdas_, noise, risk_.bias.col(target),
                                  risk_.variance.col(target), risk_.new_rows.col(target), lambda));
    }
    charts.push_back(
        coefficient_chart(lambdas_, effects_.middleCols(target * lambdas_.size(), lambdas_.size()),
                          labels.terms, at));
    charts.push_back(shrinkage_chart(eigenvalues_, lambdas_));
    charts.back().verticals = {fitted_rule(lambda)};
    for (Chart& chart : charts) {
      chart.x.low = lambdas_[lambdas_[0] == 0 ? 1 : 0];
      chart.x.high = lambdas_[lambdas_.size() - 1];
    }
    if (!rows_.empty()) add_rows(target, labels, section);
    if (target > 0) {
      for (Chart& chart : charts) append(chart.name, "-", target + 1);
    }
    return section;
  }

 private:
  /// `count` penalties across the spectrum and a short grid's range, and the fitted ones.
  [[nodiscard]] VectorXd penalties(Index count) const {
    double low = eigenvalues_.size() > 0 ? eigenvalues_.minCoeff() / 100 : 0.01;
    double high = eigenvalues_.size() > 0 ? eigenvalues_.maxCoeff() * 100 : 100;
    const auto widen = [&](double lambda, double room) {
      if (lambda == 0) return;
      low = std::min(low, lambda / room);
      high = std::max(high, lambda * room);
    };
    const auto fitted = fit_.model.lambdas.head(targets_);
    for (const double lambda : fitted) widen(lambda, 5);
    if (fit_.selection && fit_.selection->curve.lambdas.size() <= 12) {
      for (const double lambda : fit_.selection->curve.lambdas) widen(lambda, 1.5);
    }
    std::vector<double> values(fitted.begin(), fitted.end());
    if (count > 0) {
      for (const double lambda : stats::log_spaced(low, high, count)) values.push_back(lambda);
    }
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
  }

  void add_validation(Index target, const Labels& labels, Section& section) const {
    const std::string criterion = name_of(curve_);
    const bool is_squared = curve_.score == Score::squared_error;
    const bool is_negated = !is_squared && curve_.score != Score::absolute_error;
    Chart chart = validation_chart(is_negated ? "minus the " + criterion : criterion,
                                   curve_.lambdas, curve_.scores.col(target),
                                   curve_.standard_errors.col(target), section.lambda);
    if (!fit_.selection && curve_.criterion == Criterion::gcv) {
      chart.caption += " GCV stands in for leave-one-out, which would read every row again.";
    }
    section.charts.push_back(chart);
    const Index at = place_of(section.lambda, curve_.lambdas);
    const double score =
        fit_.selection ? fit_.selection->scores[target] : curve_.scores(at, target);
    const double error = fit_.selection ? fit_.selection->standard_errors[target]
                                        : curve_.standard_errors(at, target);
    std::string finding = join("The ", criterion, " is ", number(is_negated ? -score : score, 4),
                               " ± ", number(error, 2));
    const double variance = labels.tested_variances.size() > target
                                ? labels.tested_variances[target]
                                : engine::tested_variances(path_.decomposition().system.rows, fit_,
                                                           engine::never_held_out(fit_),
                                                           path_.objective().fit_intercept)[target];
    if (is_squared && curve_.criterion != Criterion::evidence && variance > 0) {
      append(finding, ": a root mean square of ", number(std::sqrt(score), 4),
             ", and R² = ", number(1 - score / variance, 4),
             path_.objective().fit_intercept ? "" : " (uncentred)");
    }
    section.findings.push_back(finding + ".");
  }

  [[nodiscard]] HeldOutRows held_out(Index target, Index first, Index count) const {
    HeldOutRows part{
        .rows = {rows_.begin() + first, rows_.begin() + first + count},
        .predictions = held_out_.predictions(
            Eigen::seqN(first, count), Eigen::seqN(target, frames_.size(), fit_.model.targets())),
        .leverages = held_out_.leverages.middleRows(first, count)};
    part.residuals = (-part.predictions).colwise() +
                     stats::rows_of(data_.y.middle_cols(target, 1), part.rows).col(0);
    return part;
  }

  void add_rows(Index target, const Labels& labels, Section& section) const {
    const stats::Influence& influence = influences_[target];
    Index first = sampled_;
    for (Index k = 0; k < target; ++k) first += std::ssize(influences_[k].rows);
    const HeldOutRows sample = held_out(target, 0, sampled_);
    HeldOutRows leaders = held_out(target, first, std::ssize(influence.rows));
    // From here on, rows are as the user counts them.
    if (labels.position_of)
      std::ranges::transform(leaders.rows, leaders.rows.begin(), labels.position_of);
    const Index at = place_of(section.lambda, frames_);
    std::array charts{residual_chart(sample, frames_, at),
                      influence_chart(sample, leaders, frames_, at)};
    for (Chart& chart : charts) {
      if (sampled_ == path_.rows()) continue;
      append(chart.caption, " The cloud is a random sample: ", counted(sampled_, "row"), " out of ",
             counted(path_.rows(), "row"), ".");
    }
    if (influence.screened_to > 0) {
      append(charts[1].caption, " A rough pass over all rows picked ", influence.screened_to,
             " candidates, which were then ranked exactly.");
    }
    section.charts.insert(section.charts.end(), charts.begin(), charts.end());

    // Without an estimate of σ², the held-out error sets the scale.
    const bool by_noise = risk_.noise[target] > 0;
    const double scale =
        fit_.degrees_of_freedom[target] *
        (by_noise ? risk_.noise[target] : sample.residuals.col(at).squaredNorm() / sampled_);
    section.table = {.title = "The rows that pull the fit most",
                     .header = {"row", "observed", "held-out prediction", "leverage",
                                by_noise ? "Cook's distance" : "Cook's, by held-out error"}};
    for (Index i = 0; i < influence.sizes.size(); ++i) {
      const double observed = data_.y.block(influence.rows[i], target, 1, 1).to_eigen()(0);
      section.table.rows.push_back(
          {join(leaders.rows[i] + 1), number(observed, 5), number(leaders.predictions(i, at), 5),
           number(leaders.leverages(i, at)), number(influence.sizes[i] / scale)});
    }
  }

  const Path& path_;
  const Data& data_;
  const Fit& fit_;
  Index targets_;
  VectorXd eigenvalues_;
  VectorXd lambdas_, risk_lambdas_;
  RiskEstimate risk_, fitted_risk_;
  MatrixXd effects_;  // terms × (targets · penalties)
  Curve curve_;
  std::vector<stats::Influence> influences_;
  std::vector<Index> rows_;  // The sample, then each target's leaders. Empty for a single row.
  Index sampled_ = 0;
  VectorXd frames_;
  HeldOut held_out_;
};

void check_match(const Path& path, const Data& data, const Fit& fit, const Labels& labels) {
  const Model& model = fit.model;
  if (fit.rows < path.rows() || (fit.rank != Fit::unknown_rank && fit.rank != path.rank()) ||
      data.y.rows != data.x.rows || data.x.rows < fit.rows || data.y.cols != model.targets() ||
      data.x.cols != model.features() || fit.degrees_of_freedom.size() != model.targets()) {
    throw InvalidInput(
        "the fit, the path and the data disagree in shape; give the data that the "
        "path was made from, and a fit by that path");
  }
  if (data.x.device != Device::cpu || data.y.device != Device::cpu ||
      data.weights.device != Device::cpu) {
    throw InvalidInput(
        "the data is on a card, but a report reads single rows; copy it to the host");
  }
  const auto check = [](const std::vector<std::string>& names, Index count, const char* what) {
    if (names.empty() || std::ssize(names) == count) return;
    throw InvalidInput("there are ", names.size(), " names for ", count, " ", what,
                       "; give one for each, or none");
  };
  check(labels.terms, model.coefficients.rows, "terms");
  check(labels.targets, model.targets(), "targets");
}

}  // namespace

std::string dominant_error(double noise, double bias, double variance, Index spare_rows,
                           const std::string& advice, double new_rows) {
  if (std::isnan(noise)) {
    return "the split is unknown: σ² cannot be estimated, as least squares fits every row";
  }
  struct Part {
    double size;
    const char* name;
    const char* remedy;
  };
  std::vector<Part> parts{{noise, "noise", "better features"},
                          {variance, "variance", "more rows"},
                          {std::max(bias, 0.0), "bias", "more rows, or a smaller λ if you set it"}};
  if (new_rows > 0)
    parts.push_back({new_rows, "new rows",
                     "more varied rows, such as unusual ones, other groups or other times"});
  double total = 0;
  for (const Part& part : parts) total += part.size;
  if (total == 0) return "nothing dominates: the fit is exact";
  std::ranges::stable_sort(parts, std::greater{}, &Part::size);
  std::string others;
  for (const Part& part : parts | std::views::drop(1))
    append(others, others.empty() ? "; " : ", ", part.name, " ", percent(part.size / total));
  return join(
      parts[0].name, parts[0].size == new_rows ? " dominate (" : " dominates (",
      percent(parts[0].size / total), others,
      "): ", advice.empty() ? join("try ", parts[0].remedy) : advice,
      spare_rows < 10 ? join(" (rough: σ² rests on ", counted(spare_rows, "spare row"), ")") : "");
}

Page diagnose(const Path& path, const Data& data, const Fit& fit, const Labels& labels,
              const Execution& execution) {
  if (fit.factors && fit.model.coefficients.empty()) {
    Fit formed = fit;
    formed.model.coefficients = fit.factors->coefficients();
    return diagnose(path, data, formed, labels, execution);
  }
  check_match(path, data, fit, labels);
  const Diagnosis diagnosis(path, data, fit, execution);
  const Objective& objective = path.objective();
  Page page{.title = labels.title.empty() ? "Ridge regression" : printable(labels.title, 200),
            .subtitle = join(counted(fit.rows, "row"), " and ",
                             counted(fit.model.coefficients.rows, "term"), " of rank ", path.rank(),
                             objective.standardize ? ", standardised" : ", not standardised",
                             objective.fit_intercept ? "" : ", no intercept",
                             ". Point at a chart or drag the slider to try another λ.")};
  if (diagnosis.targets() < fit.model.targets()) {
    append(page.subtitle, " Shown: the first ", diagnosis.targets(), " of ",
           counted(fit.model.targets(), "target"), ".");
  }
  for (Index k = 0; k < diagnosis.targets(); ++k)
    page.sections.push_back(diagnosis.section(k, labels));
  if (!fit.report.accuracy_warning.empty()) {
    page.sections[0].findings.push_back(join("Warning: ", fit.report.accuracy_warning, "."));
  }
  return page;
}

}  // namespace ridgeback
