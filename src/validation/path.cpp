#include "ridgeback/path.hpp"

#include <numeric>

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "system/input.hpp"
#include "validation/criteria.hpp"
#include "validation/leave_one_out/leave_one_out.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/tuning.hpp"
#include "validation/variance_shares.hpp"

namespace ridgeback {

using namespace engine;

struct Path::State {
  State(Rows checked, const Objective& objective)
      : rows(std::move(checked)), decomposition(rows, objective) {}
  State(const State& old, const MatrixView& y)
      : weights(old.weights),
        rows(old.rows.backend, data::array_rows({Design(old.terms), y, weights})),
        decomposition(old.decomposition.with_targets(rows)),
        terms(old.terms),
        memory(old.memory),
        uses_memory(true) {}
  State(const Data& data, const Objective& objective, const Execution& execution, Copies given)
      : copies(std::move(given)),
        merged(copies.count > 0 ? copies.merged_weights(data.weights) : VectorXd()),
        weights(data.weights),
        rows(checked_rows({data.x, data.y, copies.count > 0 ? merged : data.weights}, objective,
                          execution)),
        decomposition(rows, objective) {}

  [[nodiscard]] Fit with_copies(Fit fit) const {
    copies.add_to(fit);
    return fit;
  }

  [[nodiscard]] MatrixXd read(Part part, const std::vector<Index>& chosen) const {
    const auto source = rows.source->subset(chosen);
    Reader reader(rows, *source);
    return rows.backend->download(
        reader.read(part, {0, std::ssize(chosen)}, {0, rows.count(part)}));
  }

  [[nodiscard]] HeldOut held_out(const VectorXd& alphas, bool paired,
                                 std::vector<Index> chosen) const {
    const System& system = decomposition.system;
    require_two_rows(rows);
    if (chosen.empty()) {
      chosen.resize(rows.rows);
      std::iota(chosen.begin(), chosen.end(), 0);
    }
    // The dual form knows only the rows of positive weight.
    const bool dropped = system.rows.rows < rows.rows;
    const std::vector<Index> known = dropped ? rows.positive_indices() : std::vector<Index>();
    std::vector<Index> inside, places, outside, outside_places;
    for (Index place = 0; place < std::ssize(chosen); ++place) {
      Index row = chosen[place];
      if (row < 0 || row >= rows.rows) {
        throw InvalidInput("row ", row, " was asked for, but the data has rows 0 to ",
                           rows.rows - 1);
      }
      if (copies.count > 0) row = copies.originals[row];
      const auto found = std::ranges::lower_bound(known, row);
      const bool is_known = !dropped || (found != known.end() && *found == row);
      (is_known ? places : outside_places).push_back(place);
      (is_known ? inside : outside).push_back(is_known && dropped ? found - known.begin() : row);
    }
    const Index penalties = paired ? 1 : alphas.size(), targets = rows.targets;
    HeldOut result{read(Part::targets, chosen).replicate(1, penalties),
                   MatrixXd::Zero(std::ssize(chosen), alphas.size())};
    if (!inside.empty()) {
      const RowErrors each =
          leave_one_out_rows(decomposition, system.internal_alphas(alphas), paired, inside);
      result.predictions(places, Eigen::indexing::all) -=
          each.errors * VectorXd(system.y.unit.replicate(penalties, 1)).asDiagonal();
      result.leverages(places, Eigen::indexing::all) = each.leverages;
    }
    for (Index l = 0; !outside.empty() && l < penalties; ++l) {
      // A row of weight 0 is held out already.
      auto fit = decomposition.fit(paired ? alphas : VectorXd::Constant(targets, alphas[l]));
      Model& model = fit.model;
      if (fit.factors) model.coefficients = fit.factors->coefficients();
      result.predictions(outside_places, Eigen::seqN(l * targets, targets)) =
          linalg::product(read(Part::terms, outside), model.coefficients.to_eigen()).rowwise() +
          model.intercepts.transpose();
    }
    return result;
  }

  Copies copies;
  VectorXd merged;
  MatrixView weights;
  Rows rows;
  Decomposition decomposition;

  // What paths with other targets share.
  struct Memory {
    Folds folds;
    FoldSpectra spectra;
  };
  std::shared_ptr<const data::RowSource> terms = rows.source;
  std::shared_ptr<Memory> memory = std::make_shared<Memory>();
  bool uses_memory = false;

  [[nodiscard]] FoldSpectra* spectra_of(const Folds& folds) const {
    if (!uses_memory) return nullptr;
    if (!std::ranges::equal(folds.splits, memory->folds.splits, {}, &Split::train, &Split::train)) {
      memory->folds = folds;
      memory->spectra = FoldSpectra(folds.splits.size());
    }
    return &memory->spectra;
  }
};

Path::Path(const Data& data, const Objective& objective, const Execution& execution, Copies copies)
    : state_(std::make_unique<State>(data, objective, execution, std::move(copies))) {}
Path::Path(const Rows& rows, const Objective& objective)
    : state_(std::make_unique<State>(rows, objective)) {}
Path::Path(std::unique_ptr<State> state) : state_(std::move(state)) {}
Path::Path(Path&&) noexcept = default;
Path& Path::operator=(Path&&) noexcept = default;
Path::~Path() = default;

Path Path::with_targets(const MatrixView& y) const {
  if (y.rows != given_rows() || y.cols == 0) {
    throw InvalidInput("the new targets are ", y.rows, " × ", y.cols, ", but the path has ",
                       given_rows(), " rows; give one row of targets for each");
  }
  if (copies() > 0 || (state_->rows.weighted && state_->weights.empty()))
    throw InvalidInput("copies belong to their targets; make the path without them");
  return Path(std::make_unique<State>(*state_, y));
}

VarianceShares Path::variance_shares() const {
  return engine::variance_shares(state_->decomposition);
}

Fit Path::fit(const Penalties& penalty) const {
  const Rows& rows = state_->rows;
  Fit result = state_->decomposition.fit(alphas_by_target(rows, penalty));
  state_penalties(rows, penalty, rows.targets, result.model.lambdas, result.model.alphas);
  return state_->with_copies(std::move(result));
}

Fit Path::tune(const Tuning& tuning) const {
  if (tuning.folds.splits.empty())
    return state_->with_copies(engine::tune(state_->decomposition, tuning, nullptr));
  const CrossValidation folds(state_->rows, state_->decomposition.system.objective, tuning.folds,
                              state_->spectra_of(tuning.folds));
  return state_->with_copies(engine::tune(state_->decomposition, tuning, &folds));
}

VectorXd Path::search(const Evaluator& evaluate, bool per_target) const {
  return search_by_scorer(state_->decomposition, evaluate, per_target);
}

std::vector<Outlier> Path::dictating_rows(const Folds& folds) const {
  if (outlying_rows(state_->decomposition.system.rows).empty()) return {};
  return never_held_out(tune({.folds = folds}));
}

std::vector<MatrixXd> fold_predictions(const Data& data, const Options& options, bool per_target) {
  const Rows rows = checked_rows(data, options.objective, options.execution);
  const CrossValidation folds(rows, options.objective, options.tuning.folds);
  const VectorXd alphas =
      per_target ? alphas_by_target(rows, options.penalty) : user_alphas(rows, options.penalty);
  std::vector<MatrixXd> predictions(options.tuning.folds.splits.size());
  for (Index fold = 0; fold < std::ssize(predictions); ++fold)
    predictions[fold] = folds.predictions(fold, alphas, per_target);
  return predictions;
}

Curve Path::validate(Criterion criterion, const Penalties& grid) const {
  Curve curve = engine::validate(state_->decomposition, criterion, user_alphas(state_->rows, grid));
  state_penalties(state_->rows, grid, curve.alphas.size(), curve.lambdas, curve.alphas);
  curve.accuracy_warning = validation_warning(state_->decomposition, criterion, curve.alphas);
  return curve;
}

HeldOut Path::held_out_rows(const Penalties& grid, const std::vector<Index>& rows) const {
  return state_->held_out(user_alphas(state_->rows, grid), false, rows);
}

MatrixXd Path::held_out_per_target(const Penalties& penalty) const {
  const VectorXd alphas = alphas_by_target(state_->rows, penalty);
  const bool shared = alphas.minCoeff() == alphas.maxCoeff();
  return state_->held_out(shared ? alphas.head(1) : alphas.head(alphas.size()), !shared, {})
      .predictions;
}

const Objective& Path::objective() const { return state_->decomposition.system.objective; }
Index Path::rows() const { return state_->rows.positive_rows; }
Index Path::copies() const { return state_->copies.count; }
Index Path::rank() const { return state_->decomposition.spectrum.rank; }
double Path::total_weight() const { return state_->rows.total_weight * state_->rows.weight_unit; }
VectorXd Path::eigenvalues() const {
  return state_->decomposition.user_eigenvalues() / total_weight();
}
MatrixXd Path::directions() const { return state_->decomposition.directions(); }

MatrixXd Path::coefficients_of(const MatrixXd& components) const {
  if (components.rows() != rank()) {
    throw InvalidInput("there are ", components.rows(), " components; give one for each of the ",
                       rank(), " directions");
  }
  return state_->decomposition.coefficients_of(components);
}

MatrixXd Path::projections() const {
  return state_->decomposition.user_projections() / std::sqrt(total_weight());
}

VectorXd Path::least_squares_errors() const {
  const System& system = state_->decomposition.system;
  return state_->decomposition.residual_squares().cwiseProduct(system.y.unit.cwiseAbs2()) /
         system.rows.total_weight;
}

Index Path::given_rows() const { return state_->rows.rows; }
const Decomposition& Path::decomposition() const { return state_->decomposition; }

}  // namespace ridgeback
