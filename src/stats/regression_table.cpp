// An Inference as text, in the layout of statsmodels' summary.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "ridgeback/error.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback {
namespace {

constexpr Index cell_width = 11;
constexpr auto general = std::ios::dec;  // Neither fixed nor scientific.

Index characters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string repeated(char letter, Index count) {
  return {std::string(std::max<Index>(count, 0), letter)};
}

/// `left`, then `right` ending at the given width, or as soon after as a space allows.
std::string spread(const std::string& left, const std::string& right, Index width) {
  return left + ' ' + repeated(' ', width - characters(left) - characters(right) - 1) + right;
}

std::string formatted(double value, std::ios::fmtflags style, int precision) {
  if (std::isnan(value)) return "-";
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.flags(style);
  text << std::setprecision(precision) << value;
  return text.str();
}

/// Fixed decimals, unless they would hide the value or overflow the cell.
std::string number(double value, int decimals) {
  const double size = std::abs(value);
  const bool fits = size == 0 || (size >= std::pow(10, 1 - decimals) && size < 1e5);
  return fits ? formatted(value, std::ios::fixed, decimals)
              : formatted(value, std::ios::scientific, 2);
}

std::string count(double value) {
  return formatted(value, general, value == std::round(value) ? 15 : 5);
}

std::string wrapped(const std::string& label, const std::string& text, Index width) {
  std::string lines, line = label;
  std::istringstream words(text);
  for (std::string word; words >> word; line += ' ' + word) {
    if (characters(line) + characters(word) < width) continue;
    lines += line + '\n';
    line = repeated(' ', characters(label));
  }
  return lines + line + '\n';
}

std::string heading(const Inference& result, const std::string& target, Index width) {
  using Facts = std::vector<std::pair<std::string, std::string>>;
  const bool ridge = result.alpha > 0;
  const std::string clusters =
      result.clusters > 0 ? " (" + std::to_string(result.clusters) + ")" : "";
  const Facts left{
      {"Dep. Variable:", target},
      {"Method:", ridge ? "Ridge, alpha " + formatted(result.alpha, general, 4) : "Least Squares"},
      {"No. Observations:", count(result.observations)},
      {"Df Residuals:", count(result.df_resid)},
      {"Df Model:", count(result.df_model)},
      {"Residual Std. Dev.:", formatted(result.residual_deviation, general, 5)},
      {"Covariance Type:", name_of(result.covariance) + clusters}};
  const Facts right{{"R-squared:", formatted(result.r_squared, std::ios::fixed, 3)},
                    {"Adj. R-squared:", formatted(result.adjusted_r_squared, std::ios::fixed, 3)},
                    {"F-statistic:", formatted(result.f_value, general, 4)},
                    {"Prob (F-statistic):", formatted(result.f_p_value, general, 3)},
                    {"Log-Likelihood:", formatted(result.log_likelihood, std::ios::fixed, 2)},
                    {"AIC:", formatted(result.aic, std::ios::fixed, 2)},
                    {"BIC:", formatted(result.bic, std::ios::fixed, 2)}};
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
    name_width = std::clamp<Index>(characters(name), name_width, 48);
  const Index width = name_width + 6 * cell_width;
  const auto row = [&](const std::string& name, const std::vector<std::string>& cells) {
    std::string line = name + repeated(' ', name_width - characters(name));
    for (const std::string& cell : cells) line += spread("", cell, cell_width);
    return line + '\n';
  };
  const auto rule = [&](char letter) { return repeated(letter, width) + '\n'; };
  const Eigen::MatrixXd ends = confidence_intervals(level);
  const std::string from = '[' + formatted((1 - level) / 2, general, 6);
  const std::string to = formatted((1 + level) / 2, general, 6) + ']';

  std::string text = heading(*this, target, width) + rule('=');
  text += row("", {"coef", "std err", "t", "P>|t|", from, to}) + rule('-');
  for (Index j = 0; j < coefficients.size(); ++j) {
    std::vector<std::string> cells{number(coefficients[j], 4), number(std_errors[j], 3)};
    if (identified[j]) {
      cells.insert(cells.end(), {number(t_values[j], 3), formatted(p_values[j], std::ios::fixed, 3),
                                 number(ends(j, 0), 3), number(ends(j, 1), 3)});
    } else {
      cells.emplace_back("     not identified");
    }
    text += row(names[j], cells);
  }
  if (alpha > 0) {
    const Eigen::MatrixXd credible = credible_intervals(level);
    text += rule('=') + row("Posterior", {"mean", "scale", from, to}) + rule('-');
    for (Index j = 0; j < coefficients.size(); ++j) {
      text += row(names[j], {number(coefficients[j], 4), number(posterior_errors[j], 3),
                             number(credible(j, 0), 3), number(credible(j, 1), 3)});
    }
  }
  text += rule('=') + "Notes:\n";
  int place = 0;
  for (const auto* remarks : {&warnings, &notes}) {
    for (const std::string& remark : *remarks) {
      text += wrapped('[' + std::to_string(++place) + ']', remark, width);
    }
  }
  return text;
}

}  // namespace ridgeback
