#pragma once

#include "formula.hpp"
#include "inference.hpp"
#include "iterative.hpp"
#include "pictures.hpp"
#include "table.hpp"
#include "terms.hpp"
#include "validation.hpp"

namespace ridgeback::cli {

/// The flags of `fit`, and the rules on which of them go together.
struct FitArguments {
  TableArguments table;
  TableOptions columns;  ///< Those that `table` does not complete.
  bool classify = false;
  bool balance = false;
  std::vector<double> lambdas;
  std::vector<double> alphas;
  std::vector<double> max_norm;
  std::vector<std::string> factors;
  std::string criterion;
  bool one_standard_error = false;
  bool per_target = false;
  bool fit_only = false;
  bool no_standardize = false;
  bool no_intercept = false;
  int degree = 1;
  std::string output;
  bool json = false;
  PictureArguments pictures;
  InferenceArguments inference;
  FormulaArguments formula;
  TermArguments terms;
  int seed = 0;
  IterativeArguments iterative;
  ValidationArguments validation;
  std::function<std::vector<std::string>()> given;

  void declare(Command& command);
  /// Throws InvalidInput for flags that do not go together, before any file is read.
  [[nodiscard]] Options checked_options() const;
  /// The bound, if there is one. Throws InvalidInput if the options set the penalty too.
  [[nodiscard]] std::optional<double> max_norm_for(const Options& options) const;
  /// What is asked for that needs the factorisation after the fit, as in "--report"; or null.
  [[nodiscard]] const char* wanting_path() const;
};

}  // namespace ridgeback::cli
