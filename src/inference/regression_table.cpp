// An Inference as text, in the layout of statsmodels' summary.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "report/text.hpp"
#include "report/wrapped.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback {
namespace {

constexpr Index cell_width = 11;

Index characters(const std::string& text) { return static_cast<Index>(report::columns(text)); }

std::string repeated(char letter, Index count) {
  return {std::string(std::max<Index>(count, 0), letter)};
}

/// `left`, then `right` ending at the given width, or as soon after as a space allows.
std::string spread(const std::string& left, const std::string& right, Index width) {
  return left + ' ' + repeated(' ', width - characters(left) - characters(right) - 1) + right;
}

// Numbers as printf writes them, and a dash for NaN.
std::string general(double value, int digits) {
  return std::isnan(value) ? "-" : report::general(value, digits);
}
std::string fixed(double value, int decimals) {
  return std::isnan(value) ? "-" : report::fixed(value, decimals);
}

/// Fixed decimals, unless they would hide the value or overflow the cell.
std::string number(double value, int decimals) {
  const double size = std::abs(value);
  if (!std::isfinite(size) || size == 0 || (size >= std::pow(10, 1 - decimals) && size < 1e5))
    return fixed(value, decimals);
  std::array<char, 16> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 2).ptr};
}

std::string count(double value) { return general(value, value == std::round(value) ? 15 : 5); }

std::string heading(const Inference& result, const std::string& target, Index width) {
  using Facts = std::vector<std::pair<std::string, std::string>>;
  const bool ridge = result.alpha > 0;
  const std::string clusters =
      result.clusters > 0 ? " (" + std::to_string(result.clusters) + ")" : "";
  const Facts left{{"Dep. Variable:", report::spelled(target)},
                   {"Method:", result.has_own_penalties ? "Ridge, several penalties"
                               : ridge                  ? "Ridge, alpha " + general(result.alpha, 4)
                                                        : "Least Squares"},
                   {"No. Observations:", count(result.observations)},
                   {"Df Residuals:", count(result.df_resid)},
                   {"Df Model:", count(result.df_model)},
                   {"Residual Std. Dev.:", general(result.residual_deviation, 5)},
                   {"Covariance Type:", name_of(result.covariance) + clusters}};
  const Facts right{{"R-squared:", fixed(result.r_squared, 3)},
                    {"Adj. R-squared:", fixed(result.adjusted_r_squared, 3)},
                    {"F-statistic:", general(result.f_value, 4)},
                    {"Prob (F-statistic):", general(result.f_p_value, 3)},
                    {"Log-Likelihood:", fixed(result.log_likelihood, 2)},
                    {"AIC:", fixed(result.aic, 2)},
                    {"BIC:", fixed(result.bic, 2)}};
  const std::string title =
      ridge ? "Ridge Regression Results (biased estimator)" : "Least Squares Regression Results";
  std::string text =
      repeated(' ', (width - characters(title)) / 2) + title + '\n' + repeated('=', width) + '\n';
  const Index half = (width - 3) / 2;
  for (std::size_t line = 0; line < left.size(); ++line) {
    text += spread(left[line].first, left[line].second, half) + "   " +
            spread(right[line].first, right[line].second, width - 3 - half) + '\n';
  }
  return text;
}

}  // namespace

std::string Inference::table(const std::string& target, const std::vector<std::string>& names,
                             double level) const {
  if (std::ssize(names) != coefficients.size()) {
    throw InvalidInput("the table has ", coefficients.size(), " coefficients, but ", names.size(),
                       " names were given");
  }
  Index name_width = 12;
  for (const std::string& name : names)
    name_width = std::clamp<Index>(characters(report::spelled(name)), name_width, 48);
  for (const SmoothTest& smooth : smooths)
    name_width = std::clamp<Index>(characters(report::spelled(smooth.name)), name_width, 48);
  const Index width = name_width + (tests_unshrunk ? 7 : 6) * cell_width;
  const auto row = [&](const std::string& name, const std::vector<std::string>& cells) {
    std::string line = report::spelled(name);
    line += repeated(' ', name_width - characters(line));
    for (const std::string& cell : cells) line += spread("", cell, cell_width);
    return line + '\n';
  };
  const auto rule = [&](char letter) { return repeated(letter, width) + '\n'; };
  const Eigen::MatrixXd ends = confidence_intervals(level);
  const std::string from = '[' + general((1 - level) / 2, 6);
  const std::string to = general((1 + level) / 2, 6) + ']';

  std::string text = heading(*this, target, width) + rule('=');
  std::vector<std::string> headings{"coef", "std err", "t", "P>|t|", from, to};
  if (tests_unshrunk) headings.insert(headings.begin() + 1, "unshrunk");
  text += row("", headings) + rule('-');
  for (Index j = 0; j < coefficients.size(); ++j) {
    std::vector<std::string> cells{number(coefficients[j], 4), number(std_errors[j], 3)};
    if (tests_unshrunk) cells.insert(cells.begin() + 1, number(tested_coefficients[j], 4));
    if (identified[j]) {
      cells.insert(cells.end(), {number(t_values[j], 3), fixed(p_values[j], 3),
                                 number(ends(j, 0), 3), number(ends(j, 1), 3)});
    } else {
      cells.emplace_back("     not identified");
    }
    text += row(names[j], cells);
  }
  if (!smooths.empty())
    text += rule('=') + row("Smooth terms", {"df used", "df of F", "F", "P>F"}) + rule('-');
  for (const SmoothTest& smooth : smooths) {
    text += row(smooth.name, {fixed(smooth.degrees_of_freedom, 2), fixed(smooth.df, 2),
                              number(smooth.f_value, 3), fixed(smooth.p_value, 3)});
  }
  if (alpha > 0 || tests_unshrunk) {
    const Eigen::MatrixXd credible = credible_intervals(level);
    text += rule('=') + row("Posterior", {"mean", "scale", from, to}) + rule('-');
    for (Index j = 0; j < coefficients.size(); ++j) {
      text += row(names[j], {number(posterior_means[j], 4), number(posterior_errors[j], 3),
                             number(credible(j, 0), 3), number(credible(j, 1), 3)});
    }
  }
  text += rule('=') + "Notes:\n";
  int place = 0;
  for (const auto* remarks : {&warnings, &notes}) {
    for (const std::string& remark : *remarks) {
      text += report::wrapped(remark, report::join("[", ++place, "] "), width);
    }
  }
  return text;
}

}  // namespace ridgeback
