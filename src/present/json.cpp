#include "present/json.hpp"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "job/names.hpp"
#include "present/formula_summary.hpp"
#include "ridgeback/formula.hpp"
#include "store/encoding_parts.hpp"
#include "store/map_parts.hpp"
#include "store/model_file.hpp"
#include "table/encoding.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback {
namespace present {
namespace {

using Json = nlohmann::ordered_json;

Json edge_of(Edge edge) {
  if (edge == Edge::inside) return nullptr;
  return edge == Edge::lowest ? "lowest" : "highest";
}

std::vector<double> list_of(const Eigen::VectorXd& values) {
  return {values.begin(), values.end()};
}

Json targets_of(const Model& model) {
  const std::vector<std::string> terms = term_names(model);
  const std::vector<std::string> names = job::target_names(model);
  const Eigen::MatrixXd values = model.coefficients.to_eigen();
  Json targets = Json::array();
  for (Index target = 0; target < model.targets(); ++target) {
    // Appended, since inserting by key would search all the earlier keys.
    Json::object_t coefficients;
    coefficients.reserve(terms.size());
    for (Index term = 0; term < std::ssize(terms); ++term) {
      coefficients.emplace_back(terms[term], values(term, target));
    }
    targets.push_back({{"name", names[target]},
                       {"lambda", has_own_penalties(model) ? Json() : Json(model.lambdas[target])},
                       {"alpha", has_own_penalties(model) ? Json() : Json(model.alphas[target])},
                       {"intercept", model.intercepts[target]},
                       {"coefficients", std::move(coefficients)}});
  }
  return targets;
}

Json selection_of(const Selection& selection, Index target) {
  const Curve& curve = selection.curve;
  return {{"criterion", key_of(curve.criterion)},
          {"best_lambda", selection.best_lambdas[target]},
          {"one_se_lambda", selection.one_se_lambdas[target]},
          {"edge", edge_of(selection.edges[target])},
          {"lambdas", list_of(curve.lambdas)},
          {"scores", list_of(curve.scores.col(target))},
          {"standard_errors", list_of(curve.standard_errors.col(target))}};
}

Json groups_of(const GroupedModel& grouped, Index target, double total_weight) {
  const Index k = grouped.alphas.cols() > 1 ? target : 0;
  Json all = Json::array();
  for (Index g = 0; g < grouped.alphas.rows(); ++g) {
    all.push_back({{"name", grouped.groups.names[g]},
                   {"lambda", grouped.alphas(g, k) / total_weight},
                   {"alpha", grouped.alphas(g, k)},
                   {"degrees_of_freedom", grouped.degrees_of_freedom(g, k)}});
  }
  return all;
}

Json outlook_of(const Outcome& outcome, Index target) {
  Json found{{"also_held_out", Json::array()}, {"more_rows", Json::array()}};
  for (const job::OtherError& other : outcome.also_held_out) {
    Json& entry = found["also_held_out"].emplace_back(
        Json{{"on", other.name()}, {"mse", other.mse[target]}, {"column", other.column.name}});
    if (outcome.classification) entry["accuracy"] = other.accuracy;
  }
  if (!outcome.more_rows.empty()) {
    for (const auto& [rows, mse, low, high] : outcome.more_rows[target]) {
      found["more_rows"].push_back({{"rows", std::isinf(rows) ? Json() : Json(std::llround(rows))},
                                    {"mse", mse},
                                    {"low", low},
                                    {"high", high}});
    }
  }
  if (const VarianceShares& shares = outcome.shares; shares.noise.size() > 0) {
    found["variance_shares"] = {{"noise", shares.noise[target]},
                                {"explained", shares.explained[target]},
                                {"se", shares.standard_errors[target]}};
  }
  if (outcome.importance.empty()) return found;
  found["importance"] = Json::array();
  for (const auto& [column, rise, error] : outcome.importance[target])
    found["importance"].push_back({{"column", column}, {"mse_increase", rise}, {"se", error}});
  return found;
}

Json risk_of(const Outcome& outcome, Index target) {
  if (!outcome.has_risk()) return nullptr;
  const RiskEstimate& curve = outcome.risk_curve;
  return {{"noise", outcome.risk.noise[target]},
          {"bias", outcome.risk.bias(target)},
          {"variance", outcome.risk.variance(target)},
          {"new_rows", outcome.risk.new_rows(target)},
          {"summary", outcome.dominant_error(target)},
          {"curve", outcome.fit.selection ? Json{{"bias", list_of(curve.bias.col(target))},
                                                 {"variance", list_of(curve.variance.col(target))},
                                                 {"new_rows", list_of(curve.new_rows.col(target))}}
                                          : Json()}};
}

Json inference_of(const Inference& result, const std::vector<std::string>& names, double level) {
  const Eigen::MatrixXd confidence = result.confidence_intervals(level);
  const Eigen::MatrixXd credible = result.credible_intervals(level);
  Json terms = Json::array();
  for (Index j = 0; j < std::ssize(names); ++j) {
    terms.push_back({{"name", names[j]},
                     {"coefficient", result.coefficients[j]},
                     {"tested_coefficient", result.tested_coefficients[j]},
                     {"identified", result.identified[j]},
                     {"std_error", result.std_errors[j]},
                     {"t", result.t_values[j]},
                     {"p", result.p_values[j]},
                     {"interval", list_of(confidence.row(j))},
                     {"posterior_mean", result.posterior_means[j]},
                     {"credible_interval", list_of(credible.row(j))}});
  }
  Json smooths = Json::array();
  for (const SmoothTest& smooth : result.smooths) {
    smooths.push_back({{"name", smooth.name},
                       {"degrees_of_freedom", smooth.degrees_of_freedom},
                       {"df", smooth.df},
                       {"f", smooth.f_value},
                       {"p", smooth.p_value}});
  }
  return {{"cov", name_of(result.covariance)},
          {"biased", result.alpha > 0},
          {"tests_unshrunk", result.tests_unshrunk},
          {"level", level},
          {"observations", result.observations},
          {"clusters", result.clusters},
          {"df_model", result.df_model},
          {"df_resid", result.df_resid},
          {"df_tests", result.df_tests},
          {"residual_deviation", result.residual_deviation},
          {"r_squared", result.r_squared},
          {"adjusted_r_squared", result.adjusted_r_squared},
          {"f", result.f_value},
          {"f_p", result.f_p_value},
          {"log_likelihood", result.log_likelihood},
          {"aic", result.aic},
          {"bic", result.bic},
          {"notes", result.notes},
          {"warnings", result.warnings},
          {"terms", std::move(terms)},
          {"smooths", std::move(smooths)}};
}

Json l1_ratio_of(const Model& model) { return model.l1_ratio ? Json(*model.l1_ratio) : Json(); }

Json kernel_of(const Model& model) {
  const auto described = job::describe_kernel(model);
  if (!described) return nullptr;
  Json kernel{{"kind", described->kind}};
  for (const auto& [name, value] : described->parameters) kernel[name] = value;
  return kernel;
}

/// The keys that a model of a formula adds.
Json formula_keys(const Model& model) {
  if (formula_of(model).empty()) return Json::object();
  Json effects = Json::array();
  for (const Effect& effect : effects_of(model)) {
    effects.push_back({{"name", effect.name},
                       {"columns", effect.columns},
                       {"share", effect.share},
                       {"deviation", effect.deviation},
                       {"degrees_of_freedom", effect.degrees_of_freedom}});
  }
  const formula::Response& response = model.encoding->record->response;
  const auto [undone, factor, shift] = response.recipe();
  const auto limit = [](double value) {
    return std::abs(value) < std::numeric_limits<double>::max() ? Json(value) : Json();
  };
  return {{"formula", formula_of(model)},
          {"response",
           {{"transform", response.transform.name()},
            {"undone", undone},
            {"factor", factor},
            {"shift", shift},
            {"lowest", limit(response.lowest)},
            {"highest", limit(response.highest)}}},
          {"effects", std::move(effects)}};
}

/// A list for each column.
Json lists_of(const Eigen::MatrixXd& matrix) {
  Json lists = Json::array();
  for (Index j = 0; j < matrix.cols(); ++j) lists.push_back(list_of(matrix.col(j)));
  return lists;
}

/// What turns a row into the model's terms, as the model's file has it.
Json basis_of(const Model& model) {
  store::Archive archive;
  if (model.map) store::add_map(*model.map, archive);
  if (model.encoding) store::add_encoding(*model.encoding, archive);
  Json basis = Json::object();
  for (const char* key : {"table", "formula", "map"}) {
    if (archive.metadata.contains(key)) basis[key] = Json::parse(archive.metadata.at(key));
  }
  if (basis.contains("formula")) basis["formula"].erase("effects");
  // A kernel's terms are made of training rows, which only the model's file is to hold.
  const auto holds_rows = [](const std::string& name) {
    return std::ranges::any_of(std::array{".centres", ".starts", ".indices", ".values", ".mixing"},
                               [&](const char* end) { return name.ends_with(end); });
  };
  for (const auto& [name, tensor] : archive.tensors) {
    if (!holds_rows(name)) basis[name] = lists_of(store::matrix_at(archive, name));
  }
  return basis;
}

Json calibration_of(const Calibration& calibration) {
  const bool has_offsets = calibration.offsets.size() > 0;
  return {{"knots", lists_of(calibration.knots)},
          {"slopes", lists_of(calibration.slopes)},
          {"offsets", has_offsets ? list_of(calibration.offsets)
                                  : std::vector<double>(calibration.knots.cols())}};
}

Json classifier_of(const Classifier& classifier) {
  Json all{{"classes", classifier.classes.names},
           {"multilabel", classifier.classes.multilabel},
           {"calibrated", classifier.calibration.has_value()},
           {"degree", classifier.model.degree},
           {"l1_ratio", l1_ratio_of(classifier.model)},
           {"kernel", kernel_of(classifier.model)},
           {"targets", targets_of(job::named_scores(classifier))}};
  all.update(formula_keys(classifier.model));
  return all;
}

/// What became of the columns that are not plain numbers.
Json columns_of(const Model& model) {
  Json filled = Json::array(), encoded = Json::array();
  if (!model.encoding) return {{"filled", filled}, {"encoded", encoded}};
  const table::PlainTerms* plain = model.encoding->plain();
  const std::vector<table::Column>& columns = model.encoding->schema.columns;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const table::Column& column = columns[j];
    if (column.is_category()) {
      const bool has_reference = plain != nullptr && plain->has_reference(j);
      encoded.push_back({{"column", column.name},
                         {"as", "indicators"},
                         {"levels", column.levels.size()},
                         {"missing", column.missing},
                         {"reference", has_reference ? Json(column.levels[0]) : Json()}});
      continue;
    }
    if (column.kind == table::Column::Kind::date)
      encoded.push_back({{"column", column.name}, {"as", "days since 1970"}});
    if (column.missing > 0)
      filled.push_back({{"column", column.name}, {"cells", column.missing}, {"mean", column.mean}});
  }
  return {{"filled", std::move(filled)}, {"encoded", std::move(encoded)}};
}

Json table_of(const Outcome& outcome) {
  const table::Account& account = outcome.account;
  Json left_out = Json::array();
  for (const auto& [name, reason] : account.left_out)
    left_out.push_back({{"column", name}, {"reason", text_of(reason)}});
  Json all{{"dropped",
            {{"without_target", account.rows_without_target},
             {"with_missing_value", account.incomplete_rows},
             {"totals", account.totals}}},
           {"left_out", std::move(left_out)}};
  if (outcome.fit.model.encoding) all.update(columns_of(outcome.fit.model));
  all["likely_leaks"] = outcome.leaks;
  Json& outliers = all["outliers"] = Json::array();
  for (const auto& [column, place, value, count] : outcome.outliers)
    outliers.push_back({{"column", column}, {"place", place}, {"value", value}, {"cells", count}});
  all["never_held_out"] = outcome.unjudged_rows;
  return all;
}

/// What every fit says of how it went.
Json course_of(const Outcome& outcome, const Routes& routes) {
  const Fit& fit = outcome.fit;
  const std::string& warning = fit.report.accuracy_warning;
  return {{"rows", {{"used", fit.rows}, {"dropped", outcome.rows_read - fit.rows}}},
          {"copies", outcome.copies},
          {"table", table_of(outcome)},
          {"rank", fit.rank == Fit::unknown_rank ? Json() : Json(fit.rank)},
          {"converged", !fit.report.convergence || fit.report.convergence->converged},
          {"cv_method", outcome.held_out_by == Criterion::folds && outcome.folds == 0
                            ? Json()
                            : Json(key_of(outcome.held_out_by))},
          {"folds", outcome.folds > 0 ? Json(outcome.folds) : Json()},
          {"score", job::score_keys.at(static_cast<std::size_t>(outcome.options.tuning.score))},
          {"routes",
           {{"data", routes.data},
            {"terms", routes.terms},
            {"solver", routes.solver},
            {"method", routes.method},
            {"form", routes.form},
            {"precision", routes.precision},
            {"tuning", routes.tuning},
            {"validation", routes.validation},
            {"device", routes.device}}},
          {"accuracy_warning", warning.empty() ? Json() : Json(warning)}};
}

/// In ASCII, so that no name can send a control character to a terminal.
std::string dumped(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json regression_of(const Outcome& outcome, const RegressionTables& tables) {
  const Fit& fit = outcome.fit;
  Json targets = targets_of(fit.model);
  for (Index target = 0; target < fit.model.targets(); ++target) {
    targets[target].update(
        {{"cv_mse", outcome.held_out_mse[target]},
         {"cv_mse_se", outcome.held_out_mse_errors[target]},
         {"cv_r2", outcome.held_out_r2(target)},
         {"degrees_of_freedom", fit.degrees_of_freedom[target]},
         {"risk", risk_of(outcome, target)},
         {"selection", fit.selection ? selection_of(*fit.selection, target) : Json()}});
    if (outcome.held_out_scores.size() > 0) {
      targets[target].update({{"cv_score", outcome.held_out_scores[target]},
                              {"cv_score_se", outcome.held_out_score_errors[target]}});
    }
    if (!tables.targets.empty()) {
      targets[target]["inference"] =
          inference_of(tables.targets[target], tables.names, tables.level);
    }
  }
  Json document({{"degree", fit.model.degree},
                 {"l1_ratio", l1_ratio_of(fit.model)},
                 {"kernel", kernel_of(fit.model)}});
  document.update(formula_keys(fit.model));
  if (outcome.plain_mse) document["plain_cv_mse"] = *outcome.plain_mse;
  document["targets"] = std::move(targets);
  return document;
}

Json classification_of(const Outcome& outcome) {
  const job::Classification& found = outcome.classification.value();
  Json document{{"class_rows", found.rows},
                {"cv_accuracy", found.accuracy},
                {"baseline_accuracy", found.baseline},
                {"cv_recalls", list_of(found.recalls)}};
  document.update(classifier_of(found.classifier));
  const std::optional<Selection>& selection = outcome.fit.selection;
  for (Index target = 0; target < outcome.fit.model.targets(); ++target) {
    document["targets"][target]["selection"] =
        selection ? selection_of(*selection, target) : Json();
  }
  return document;
}

Json saved_of(const TableModel& saved) {
  const Model& model = saved.model;
  Json document = saved.classifier ? classifier_of(*saved.classifier) : formula_keys(model);
  if (saved.classifier) {
    const std::optional<Calibration>& calibration = saved.classifier->calibration;
    document["calibration"] = calibration ? calibration_of(*calibration) : Json();
  } else {
    document.update({{"degree", model.degree},
                     {"l1_ratio", l1_ratio_of(model)},
                     {"kernel", kernel_of(model)},
                     {"table", model.encoding ? columns_of(model) : Json()},
                     {"targets", targets_of(model)}});
  }
  document["basis"] = basis_of(model);
  return document;
}

}  // namespace

const char* key_of(Criterion criterion) {
  if (criterion == Criterion::evidence) return "evidence";
  if (criterion == Criterion::folds) return "folds";
  return criterion == Criterion::gcv ? "gcv" : "loo";
}

std::string json_of(const Outcome& outcome, const RegressionTables& tables, const Routes& routes) {
  Json document = course_of(outcome, routes);
  document.update(outcome.classification ? classification_of(outcome)
                                         : regression_of(outcome, tables));
  for (Index k = 0; k < outcome.fit.model.targets(); ++k) {
    Json& target = document["targets"][k];
    target.update(outlook_of(outcome, k));
    if (outcome.groups) target["groups"] = groups_of(*outcome.groups, k, outcome.fit.total_weight);
  }
  return dumped(document);
}

}  // namespace present

std::string RegressionTables::json() const {
  present::Json all = present::Json::array();
  for (const Inference& target : targets)
    all.push_back(present::inference_of(target, names, level));
  return present::dumped(all);
}

std::string TableModel::json() const { return present::dumped(present::saved_of(*this)); }

std::string TestScores::json() const {
  using present::Json;
  Json all = Json::array();
  for (const TestScore& result : lines) {
    Json entry{{"model", result.model}, {"target", result.target}, {"rows", result.rows}};
    entry.update(result.is_class
                     ? Json{{"accuracy", 1 - result.loss}, {"baseline_accuracy", result.baseline}}
                     : Json{{"mse", result.loss},
                            {"rmse", std::sqrt(result.loss)},
                            {"mae", result.absolute_error},
                            {"r2", result.r2}});
    entry.update({{"best", result.is_best},
                  {"behind_best", result.behind},
                  {"behind_best_se", result.behind_error}});
    all.push_back(std::move(entry));
  }
  return present::dumped(Json{{"scores", all}});
}

}  // namespace ridgeback
