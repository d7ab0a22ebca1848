#include "formula.hpp"

#include "ridgeback/error.hpp"

namespace ridgeback::cli {

void FormulaArguments::declare(Command& command) {
  command.flag(
      "--auto", is_automatic,
      "Find the target's transform, curves, codes, cycles and pairs, and print the formula.");
  command.option(
      "--formula", "TEXT", text,
      "The target and the terms, as in \"log(price) ~ s(area) + C(zip) + a*b\". Unless a "
      "penalty is given, each term gets its own.");
}

void FormulaArguments::check(const Others& others) const {
  if (!is_wanted()) return;
  const char* flag = is_automatic ? "--auto" : "--formula";
  if (others.make_terms) {
    throw InvalidInput(
        flag, " sets the terms of a regression and their penalties\nhint: drop it, or drop ",
        "--classify, --poly, --splines, --interactions, --fourier, --kernel and --penalty-factor");
  }
  if (is_automatic && others.set_penalty) {
    throw InvalidInput(
        "--auto chooses the penalties itself\nhint: give the formula that it finds to --formula, ",
        "with --lasso, --l1-ratio, --positive, --solver or --max-norm");
  }
  if (is_automatic && others.test_terms) {
    throw InvalidInput(
        "tests of terms that were chosen on the same rows would be far too hopeful\nhint: give "
        "the ",
        "formula that --auto finds to --formula, on other rows; --intervals and --report go with "
        "--auto");
  }
}

}  // namespace ridgeback::cli
