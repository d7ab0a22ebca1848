#include "ridgeback/classifier.hpp"

#include <cmath>

#include "data/memory.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

void check_labels(const MatrixXd& labels, const Classes& classes) {
  const Index count = std::ssize(classes.names), columns = classes.multilabel ? count : 1;
  if (labels.rows() == 0 || labels.cols() != columns || count == 0) {
    throw InvalidInput("the labels are ", labels.rows(), " × ", labels.cols(), ", for ", count,
                       " classes; name the classes, and give ", columns, " label(s) for each row");
  }
  const double largest = classes.multilabel ? 1 : double(count - 1);
  for (Index cell = 0; cell < labels.size(); ++cell) {
    const double label = labels(cell);
    if (label >= 0 && label <= largest && label == std::floor(label)) continue;
    throw InvalidInput("the label of row ", cell % labels.rows(), " (counting from 0) is ", label,
                       "; give a whole number from 0 to ", largest);
  }
}

/// Each row's factor, from that of its label.
VectorXd by_row(const VectorXd& labels, const VectorXd& factors) {
  return labels.unaryExpr([&](double label) { return factors[static_cast<Index>(label)]; });
}

VectorXd balancing_factors(const VectorXd& labels) {
  Eigen::ArrayXd sizes = Eigen::ArrayXd::Zero(static_cast<Index>(labels.maxCoeff()) + 1);
  for (const double label : labels) ++sizes[static_cast<Index>(label)];
  return double(labels.size()) / double((sizes > 0).count()) / sizes.max(1.0);
}

VectorXd given_factors(const Classes& classes, const std::vector<double>& factors) {
  if (classes.multilabel || factors.size() != classes.names.size()) {
    throw InvalidInput("there are ", factors.size(), " class weights for ", classes.names.size(),
                       classes.multilabel ? " labels that a row may combine; weigh the rows instead"
                                          : " classes; give one for each");
  }
  for (std::size_t k = 0; k < factors.size(); ++k) {
    if (std::isfinite(factors[k]) && factors[k] >= 0) continue;
    throw InvalidInput("the weight of class \"", classes.names[k], "\" is ", factors[k],
                       "; give a finite number, 0 or more");
  }
  return VectorXd::Map(factors.data(), std::ssize(factors));
}

VectorXd row_weights(const MatrixXd& labels, const Classes& classes, const MatrixView& given,
                     const ClassWeights& class_weights) {
  if (given.empty() && !class_weights.balanced && class_weights.factors.empty()) return {};
  if (!given.empty() && (given.rows != labels.rows() || given.cols != 1)) {
    throw InvalidInput("there are ", labels.rows(), " rows of labels but the weights are ",
                       given.rows, " × ", given.cols, "; give one weight for each row");
  }
  VectorXd weights = VectorXd::Ones(labels.rows());
  if (!given.empty()) weights = given.to_eigen();
  for (Index k = 0; class_weights.balanced && k < labels.cols(); ++k)
    weights.array() *= by_row(labels.col(k), balancing_factors(labels.col(k))).array();
  if (!class_weights.factors.empty())
    weights.array() *= by_row(labels.col(0), given_factors(classes, class_weights.factors)).array();
  return weights;
}

/// Weights that are unusable in themselves, such as all zeros, are left for the fit to refuse.
void require_two_classes(const MatrixXd& labels, const VectorXd& weights, const Classes& classes) {
  Index only = -1;
  for (Index row = 0; row < labels.rows(); ++row) {
    if (weights.size() > 0 && weights[row] == 0) continue;
    if (only >= 0 && labels(row) != double(only)) return;
    only = static_cast<Index>(labels(row));
  }
  if (only < 0) return;
  throw InvalidInput("there is only one class: every row", weights.size() > 0 ? " with weight" : "",
                     " has the label \"", classes.names[only],
                     "\"; a classifier needs rows of 2 classes or more");
}

}  // namespace

CodedClasses code_classes(const MatrixView& labels, const Classes& classes,
                          const MatrixView& weights, const ClassWeights& class_weights) {
  CodedClasses coded = code_batch(labels, classes, weights, class_weights);
  if (!classes.multilabel) require_two_classes(labels.to_eigen(), coded.weights, classes);
  return coded;
}

CodedClasses code_batch(const MatrixView& given, const Classes& classes, const MatrixView& weights,
                        const ClassWeights& class_weights) {
  const MatrixXd labels = given.to_eigen();
  check_labels(labels, classes);
  CodedClasses coded{.weights = row_weights(labels, classes, weights, class_weights)};
  if (classes.targets() == labels.cols()) {
    coded.targets = 2 * labels.array() - 1;
    return coded;
  }
  if (const double bytes = 8 * double(labels.rows()) * double(classes.targets());
      bytes > data::memory_limit()) {
    data::require_memory(bytes,
                         "a target for each of " + std::to_string(classes.targets()) +
                             " classes in " + std::to_string(labels.rows()) + " rows",
                         "merge rare classes, or fit a regression if the labels are quantities");
  }
  coded.targets.setConstant(labels.rows(), classes.targets(), -1);
  for (Index row = 0; row < labels.rows(); ++row)
    coded.targets(row, static_cast<Index>(labels(row))) = 1;
  return coded;
}

MatrixXd decide(const MatrixView& scores, bool multilabel) {
  const MatrixXd values = scores.to_eigen();
  if (multilabel || values.cols() == 1) return (values.array() > 0).cast<double>();
  return MatrixXd::NullaryExpr(values.rows(), 1, [&](Index row, Index /*column*/) {
    Index largest = 0;
    values.row(row).maxCoeff(&largest);
    return double(largest);
  });
}

MatrixXd Classifier::predict(const Design& x, const Execution& execution) const {
  return decide(model.predict(x, execution), classes.multilabel);
}

MatrixXd Classifier::probabilities(const Design& x, const Execution& execution) const {
  if (!calibration) {
    throw InvalidInput("the classifier was not calibrated, so it has no probabilities; fit it ",
                       "again with them");
  }
  return calibration->probabilities(model.predict(x, execution));
}

ClassifierFit fit_classifier(const Data& data, const Classes& classes, const Options& options,
                             const ClassWeights& class_weights) {
  if (classes.multilabel && options.tuning.score == Score::accuracy) {
    throw InvalidInput("accuracy takes each row to have one class, and these have several labels; ",
                       "score by the squared error");
  }
  ClassifierFit result{.coded = code_classes(data.y, classes, data.weights, class_weights)};
  const auto& [targets, weights] = result.coded;
  result.regression = fit_and_hold_out({data.x, targets, weights}, options);
  if (Fit& fit = result.regression.fit; fit.factors)
    fit.model.coefficients = fit.factors->coefficients();
  result.classifier = {
      result.regression.fit.model, classes,
      calibrate(result.regression.predictions, targets, weights, classes.multilabel)};
  return result;
}

}  // namespace ridgeback
