#include "penalty_factors.hpp"

#include "report/text.hpp"
#include "table/meaning.hpp"
#include "terms.hpp"

namespace ridgeback::cli {

Eigen::VectorXd penalty_factors(const std::vector<std::string>& arguments,
                                const job::TableJob& job) {
  const Objective& objective = job.options.objective;
  if (arguments.empty()) return {};
  if (objective.map) {
    throw InvalidInput("--penalty-factor is for columns and their powers\nhint: drop it, or drop ",
                       "--splines, --interactions, --fourier and, beside categories, --poly");
  }
  Eigen::VectorXd factors = Eigen::VectorXd::Ones(job.data.x.cols * objective.degree);
  for (const std::string& argument : arguments) {
    const std::size_t sign = argument.rfind('=');
    const double factor = table::plain_number(argument.substr(sign + 1)).value_or(-1);
    if (sign == std::string::npos || factor < 0) {
      throw InvalidInput("--penalty-factor is ", report::quote(argument),
                         "\nhint: give a column and a number of 0 or more, as in age=0");
    }
    for (const auto& features :
         features_named(job, {argument.substr(0, sign)}, "--penalty-factor")) {
      for (const Index j : features)
        factors.segment(j * objective.degree, objective.degree).setConstant(factor);
    }
  }
  return factors;
}

}  // namespace ridgeback::cli
