#include "system/input.hpp"

#include "linalg/cuda/cuda_backend.hpp"
#include "ridgeback/error.hpp"
#include "terms/maps/mapped_rows.hpp"

namespace ridgeback::engine {

void require_reachable(const char* name, const MatrixView& array, const Execution& execution) {
  if (array.device != Device::cuda) return;
  if (execution.device != Device::cuda) {
    throw InvalidInput(name, " is on a CUDA device but the device asked for is cpu; ask for cuda, ",
                       "or copy it to the host");
  }
  linalg::card_holding(array);
}

void check_penalty_factors(const VectorXd& factors, double terms) {
  if (factors.size() > 0 && double(factors.size()) != terms) {
    throw InvalidInput("there are ", factors.size(), " penalty factors for ", terms,
                       " terms; give one for each");
  }
  for (Index j = 0; j < factors.size(); ++j) {
    if (std::isfinite(factors[j]) && factors[j] >= 0) continue;
    throw InvalidInput("penalty factor ", j, " (counting from 0) is ", factors[j],
                       "; each must be finite and not negative");
  }
}

Rows checked_rows(const Data& data, const Objective& objective, const Execution& execution) {
  const auto& [x, y, weights] = data;
  if (x.rows == 0) throw InvalidInput("X has no rows; a fit needs at least one");
  if (x.cols == 0) throw InvalidInput("X has no columns; a fit needs at least one feature");
  if (y.rows != x.rows) {
    throw InvalidInput("X has ", x.rows, " rows but y has ", y.rows,
                       "; give one row of targets for each row of X");
  }
  if (y.cols == 0) throw InvalidInput("y has no columns; a fit needs at least one target");
  if (!weights.empty() && (weights.rows != x.rows || weights.cols != 1)) {
    throw InvalidInput("X has ", x.rows, " rows but the weights are ", weights.rows, " × ",
                       weights.cols, "; give one weight for each row");
  }
  if (x.is_dense()) require_reachable("X", x.dense(), execution);
  require_reachable("y", y, execution);
  require_reachable("the array of weights", weights, execution);

  const auto terms = double(features::count_terms(x.cols, objective.degree, objective.map));
  check_penalty_factors(objective.penalty_factors, terms);
  const double work =
      double(x.rows) * terms * (std::min(terms, double(x.rows)) + 50 * double(y.cols));
  auto backend = linalg::make_backend(execution, work);
  // A fit makes several passes, so the host's data is sent once if the card has room. If not, it
  // streams through on each pass.
  const Index bytes = x.rows * (x.cols * size_of(x.scalar) + y.cols * size_of(y.scalar));
  const bool resident = execution.device == Device::cuda && x.is_dense() && objective.degree == 1 &&
                        features::runs_on_device(objective.map) && bytes <= linalg::room_on_card();
  auto source = resident ? data::resident_rows(data, *backend) : data::array_rows(data);
  return {backend,
          features::term_rows(std::move(source), objective.degree, objective.map, backend)};
}

}  // namespace ridgeback::engine
