#include "penalty_factors.hpp"

#include <algorithm>

#include "io/number.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::cli {

Eigen::VectorXd penalty_factors(const std::vector<std::string>& arguments, const Table& table,
                                const std::vector<Index>& features, const Objective& objective) {
  if (arguments.empty()) return {};
  if (objective.map) {
    throw InvalidInput("--penalty-factor is for columns and their powers\nhint: drop it, or drop ",
                       "--splines, --interactions and --fourier");
  }
  Eigen::VectorXd factors = Eigen::VectorXd::Ones(std::ssize(features) * objective.degree);
  for (const std::string& argument : arguments) {
    const std::size_t sign = argument.rfind('=');
    const char* end = argument.data() + argument.size();
    double factor = -1;
    if (sign == std::string::npos ||
        io::scan_number(argument.data() + sign + 1, end, factor) != end || factor < 0) {
      throw InvalidInput("--penalty-factor is ", io::quote(argument),
                         "\nhint: give a column and a number of 0 or more, as in age=0");
    }
    for (const Index column : table.select({argument.substr(0, sign)}, "--penalty-factor")) {
      const auto place = std::ranges::find(features, column);
      if (place == features.end()) {
        throw InvalidInput("--penalty-factor names ", io::quote(table.layout().names[column]),
                           ", which is not a feature\nhint: name a column that is predicted from");
      }
      factors.segment((place - features.begin()) * objective.degree, objective.degree)
          .setConstant(factor);
    }
  }
  return factors;
}

}  // namespace ridgeback::cli
