#include "ridgeback/summary.hpp"

#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "solvers/descent/covariances.hpp"
#include "solvers/direct/one_penalty.hpp"
#include "solvers/iterate.hpp"
#include "summary/batch_scatter.hpp"
#include "summary/checks.hpp"
#include "summary/combine.hpp"
#include "summary/scatter_problem.hpp"
#include "system/input.hpp"
#include "validation/criteria.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {

using namespace engine;

namespace {

/// Rows that wait until they are worth a Gram matrix.
class WaitingRows {
 public:
  /// Twice the terms make well-conditioned products, if the data does.
  static bool are_enough(Index rows, Index terms) {
    return rows >= std::max<Index>(2 * terms, 1024);
  }

  void append(const Rows& batch) {
    const Index d = batch.terms, t = batch.targets, width = d + t + 1;
    const std::size_t before = cells_.size();
    cells_.resize(before + batch.rows * width, 1.0);
    const MatrixView appended(cells_.data() + before, batch.rows, width, width, 1);
    const Range all{0, batch.rows};
    data::Buffers buffers;
    try {
      batch.backend->copy(batch.source->terms(all, {0, d}, buffers).high,
                          appended.middle_cols(0, d));
      batch.backend->copy(batch.source->targets(all, {0, t}, buffers), appended.middle_cols(d, t));
      if (batch.weighted)
        batch.backend->copy(batch.source->weights(all, buffers), appended.middle_cols(d + t, 1));
      if (!VectorXd::Map(doubles(appended), batch.rows * width).allFinite()) {
        for (const Part part : {Part::terms, Part::targets})
          data::require_finite(*batch.source, part, all);
      }
    } catch (...) {
      cells_.resize(before);
      throw;
    }
    terms_ = d;
    targets_ = t;
    count += batch.rows;
    positive += batch.positive_rows;
    weight += batch.user_weight();
    weighted_ |= batch.weighted;
    are_floats_ &= batch.scalar == float32;
  }

  /// Calls use(the rows as data).
  template <class Use>
  auto with_data(Use use) const {
    const Index width = terms_ + targets_ + 1;
    const MatrixView all(cells_.data(), count, width, width, 1);
    const MatrixView x = all.middle_cols(0, terms_);
    const Array floats =
        are_floats_ ? linalg::plain_backend(Device::cpu).clone(x, float32) : Array();
    return use(Data{are_floats_ ? MatrixView(floats) : x, all.middle_cols(terms_, targets_),
                    weighted_ ? all.middle_cols(width - 1, 1) : MatrixView()});
  }

  Index count = 0, positive = 0;
  double weight = 0;

 private:
  std::vector<double> cells_;  // Each row's terms, targets and weight.
  Index terms_ = 0, targets_ = 0;
  bool weighted_ = false, are_floats_ = true;
};

void absorb(const Rows& rows, Scatter& held) {
  // One change of BLAS's limit serves the whole of a small batch.
  std::optional<linalg::BlasThreads> single;
  if (rows.terms + rows.targets < 400) single.emplace(1);
  Scatter batch = batch_scatter(rows, held);
  held.rows == 0 ? void(held = std::move(batch)) : held.merge(batch);
}

void absorb(const WaitingRows& waiting, Scatter& held, const Execution& execution) {
  if (waiting.count == 0) return;
  waiting.with_data([&](const Data& data) { absorb(checked_rows(data, {}, execution), held); });
}

Fit fit_scatter(Scatter scatter, const Options& options) {
  const auto problem = options.positive ? scatter_problem(scatter, options.objective, {}) : nullptr;
  const ScatterProblem summed(std::move(scatter), options.objective, options.execution);
  const Rows& rows = summed.rows();
  Fit fit;
  if (options.penalty.values.empty()) {
    fit = tune(Decomposition(summed.system()), options.tuning, nullptr);
  } else {
    const VectorXd alphas = alphas_by_target(rows, options.penalty);
    if (problem) {
      fit = positive_ridge(rows, *problem, options, alphas / rows.user_weight());
    } else if (alphas.minCoeff() == alphas.maxCoeff()) {
      fit = fit_one_penalty(summed.system(), alphas);
    } else {
      fit = Decomposition(summed.system()).fit(alphas);
    }
    state_penalties(rows, options.penalty, rows.targets, fit.model.lambdas, fit.model.alphas);
  }
  summed.qualify(fit);
  return fit;
}

/// The positions of one summary's columns in another, which has as many.
std::vector<Index> positions(const std::vector<std::string>& mine, Index count,
                             const std::vector<std::string>& theirs, Index their_count,
                             const char* kind) {
  if (std::ssize(mine) == count && std::ssize(theirs) == their_count)
    return match_names(mine, theirs, kind);
  if (count != their_count) {
    throw InvalidInput("cannot merge the summaries: the first has ", count, " ", kind,
                       "s and the second ", their_count,
                       "\nhint: summarise the same columns in each");
  }
  if (!mine.empty() || !theirs.empty()) {
    throw InvalidInput("cannot merge the summaries: only one has a name for each ", kind,
                       "\nhint: name the columns of both, or of neither");
  }
  return first_indices(count);
}

}  // namespace

struct Summary::State {
  Index features = 0, targets = 0;
  Scatter held;
  WaitingRows waiting;

  /// Then the engine can have the rows themselves, which suits wide data far better.
  [[nodiscard]] bool all_wait() const { return held.rows == 0 && waiting.count > 0; }
};

Summary::Summary() : state_(std::make_unique<State>()) {}
Summary::Summary(Scatter scatter) : Summary() {
  state_->features = scatter.terms();
  state_->targets = scatter.targets();
  state_->held = std::move(scatter);
}
Summary::Summary(const Summary& other)
    : feature_names(other.feature_names),
      target_names(other.target_names),
      state_(std::make_unique<State>(*other.state_)) {}
Summary::Summary(Summary&& other) noexcept = default;
Summary& Summary::operator=(Summary other) noexcept {
  feature_names = std::move(other.feature_names);
  target_names = std::move(other.target_names);
  state_ = std::move(other.state_);
  return *this;
}
Summary::~Summary() = default;

void Summary::update(const Data& batch, const Execution& execution) {
  State& state = *state_;
  const std::optional<Rows> rows = batch_rows(batch, execution);
  if (!rows) return;
  if (state.features > 0 && (rows->terms != state.features || rows->targets != state.targets)) {
    throw InvalidInput("the batch has ", rows->terms, " features and ", rows->targets,
                       " target(s), but earlier ones had ", state.features, " and ", state.targets,
                       "\nhint: give every batch the same columns");
  }
  require_room_for_summary(rows->terms, rows->targets);
  if (WaitingRows::are_enough(rows->rows, rows->terms)) {
    absorb(*rows, state.held);
  } else {
    if (WaitingRows::are_enough(state.waiting.count, rows->terms)) settle(execution);
    state.waiting.append(*rows);
  }
  state.features = rows->terms;
  state.targets = rows->targets;
}

void Summary::settle(const Execution& execution) {
  absorb(state_->waiting, state_->held, execution);
  state_->waiting = {};
}

void Summary::merge(const Summary& other, const Execution& execution) {
  if (other.rows() == 0) return;
  if (rows() == 0) {
    *this = other;
    return;
  }
  const std::vector<Index> features_there =
      positions(feature_names, features(), other.feature_names, other.features(), "feature");
  const std::vector<Index> targets_there =
      positions(target_names, targets(), other.target_names, other.targets(), "target");
  Scatter theirs = other.scatter(execution);
  if (!std::ranges::is_sorted(features_there) || !std::ranges::is_sorted(targets_there)) {
    std::vector<Combination> terms(features_there.size());
    for (std::size_t j = 0; j < terms.size(); ++j) terms[j].summands = {{features_there[j]}};
    theirs = combine(theirs, terms, targets_there);
  }
  state_->held.merge(theirs);
}

Scatter Summary::scatter(const Execution& execution) const {
  Scatter all = state_->held;
  absorb(state_->waiting, all, execution);
  return all;
}

Fit Summary::fit(const Options& given) const {
  require_summable(given);
  Options options = given;
  if (options.tuning.criterion == Criterion::leave_one_out)
    options.tuning.criterion = Criterion::gcv;
  options.solver = options.positive ? Solver::automatic : Solver::direct;
  options.objective.may_factor_coefficients = false;
  Fit result = state_->all_wait() ? state_->waiting.with_data([&](const Data& data) {
    return ridgeback::fit(data, options);
  })
                                  : fit_scatter(scatter(options.execution), options);
  result.model.feature_names = feature_names;
  result.model.target_names = target_names;
  return result;
}

Fit Summary::tune_lasso(const LassoOptions& options, bool one_standard_error) const {
  require_summable({.objective = options.objective,
                    .tuning = {.score = options.score},
                    .execution = options.execution});
  const Scatter all = scatter(options.execution);
  const ScatterProblem summed(all, options.objective, options.execution);
  require_two_rows(summed.rows());
  Fit result = tune_lasso_by_gcv(summed.rows(), all, options, one_standard_error);
  result.model.feature_names = feature_names;
  result.model.target_names = target_names;
  return result;
}

VectorXd Summary::singular_values(const Objective& objective, const Execution& execution) const {
  require_summable({.objective = objective, .execution = execution});
  const auto of_rows = [&](const Data& data) {
    return Decomposition(checked_rows(data, objective, execution), objective).singular_values();
  };
  if (state_->all_wait()) return state_->waiting.with_data(of_rows);
  const ScatterProblem summed(scatter(execution), objective, execution);
  return Decomposition(summed.system()).singular_values();
}

Index Summary::rows() const { return state_->held.rows + state_->waiting.positive; }
Index Summary::features() const { return state_->features; }
Index Summary::targets() const { return state_->targets; }
double Summary::total_weight() const {
  return state_->held.weight * state_->held.weight_unit + state_->waiting.weight;
}
VectorXd Summary::means() const { return scatter().means.high.reshaped(); }
VectorXd Summary::deviations() const { return rows() == 0 ? VectorXd() : scatter().deviations(); }

}  // namespace ridgeback
