#include "system/system.hpp"

#include <cmath>

#include "data/memory.hpp"
#include "ridgeback/error.hpp"
#include "system/byte_dual.hpp"
#include "system/gram_sum.hpp"
#include "system/kernel_form.hpp"
#include "system/sparse_dual.hpp"
#include "system/split.hpp"
#include "system/standardise.hpp"

namespace ridgeback::engine {

System::System(const Rows& all_rows, const Objective& objective, const Plan& plan, VectorXd scales)
    : rows(plan.form == Form::dual && all_rows.positive_rows < all_rows.rows
               ? Rows(all_rows.backend, all_rows.source->subset(all_rows.positive_indices()))
               : all_rows),
      objective(objective),
      plan(plan),
      scales(std::move(scales)) {
  if (order() > largest_order) {
    throw InvalidInput("the data has ", rows.rows, " rows and ", rows.terms, " terms; a direct ",
                       "solution needs one of the two to be at most ", largest_order);
  }
  if (const double bytes = 16 * double(order()) * double(order()); bytes > data::memory_limit()) {
    data::require_memory(bytes,
                         "a Gram matrix of order " + std::to_string(order()) + " and its factor",
                         "use fewer terms, or conjugate gradients");
  }
  if (rows.rows < all_rows.rows) {
    // The rows left out have to be sound as well.
    for (const Part part : {Part::terms, Part::targets}) measure(all_rows, part, true);
  }
  summarise();
}

void System::rescale(VectorXd new_scales) {
  scales = std::move(new_scales);
  adopt_columns();
}

void System::take_targets(const Rows& other) {
  rows = wide() && other.positive_rows < other.rows
             ? Rows(other.backend, other.source->subset(other.positive_indices()))
             : other;
  plan.few_targets = engine::plan(rows, objective.fit_intercept, Purpose::path).few_targets;
  y = measure(rows, Part::targets, objective.fit_intercept);
  right = {};
  if (wide()) return adopt_targets_by_rows();
  y_packing = {backend(), y};
}

void System::adopt_targets_by_rows() {
  y_packing = reflected(Part::targets, VectorXd::Ones(rows.targets));
  if (!covariate_terms.empty()) covariates = Covariates(*this, covariate_terms);
  if (!plan.few_targets) return;
  right = backend().matrix(order(), rows.targets);
  Reader reader(rows);
  read_targets(reader, {0, order()}, {0, rows.targets}, right);
}

void System::raise_precision() {
  plan.gram = float64;
  gram = {};
  if (!wide() && !covariate_terms.empty()) scales = kept_scales();
  summarise();
}

VectorXd System::host_roots() const {
  if (!rows.weighted) return VectorXd::Ones(rows.rows);
  return backend().download(root_weights);
}

Pass System::pass(Index bytes) const {
  // With large sums or few blocks, the threads share each operation and one sum.
  constexpr Index most_bytes = Index{256} << 20;
  const Index block = backend().granularity(order()).block_rows;
  const int workers = backend().workers();
  const bool share = bytes * workers > most_bytes || (order() > 256 && length() < 384 * workers);
  return {backend(), length(), block, share ? 1 : workers};
}

MatrixView System::room_for(Scratch& scratch, Index length, Scalar scalar, Index extra) const {
  // Narrow blocks go by columns, for the vector kernels. Others keep the source's order.
  const bool by_rows = order() + extra > 256 && (rows.order == linalg::Order::row_major) != wide();
  return scratch.get(backend(), length, order() + extra, scalar,
                     by_rows ? linalg::Order::row_major : linalg::Order::column_major);
}

void System::read(Reader& reader, Range block, const linalg::Output& target,
                  const Packing* terms) const {
  const Packing& packing = terms != nullptr ? *terms : x_packing;
  if (wide()) {
    backend().transform(reader.read(Part::terms, {0, order()}, block),
                        packing.transform(block.first, doubles(root_weights)), target.transposed());
    covariates.project_out(backend(), target);
  } else {
    backend().transform(reader.read(Part::terms, block, {0, order()}),
                        packing.transform(0, reader.root_weights(block)), target);
  }
}

void System::read_targets(Reader& reader, Range block, Range targets,
                          const linalg::Output& target) const {
  backend().transform(reader.read(Part::targets, block, targets),
                      y_packing.transform(targets.first, reader.root_weights(block)), target);
}

Packing System::reflected(Part part, const VectorXd& extra_scales) const {
  const Columns& columns = part == Part::terms ? x : y;
  VectorXd offset = columns.offset;
  if (objective.fit_intercept) {
    // With q = √(w/W), the reflection moves row i by −qᵢ/(1 + qₙ) times the last, centred row.
    const Range last{order(), 1};
    const double root =
        rows.weighted ? backend().download(root_weights.middle_rows(order(), 1))(0) : 1;
    const double q = root / std::sqrt(rows.total_weight);
    Reader reader(rows);
    const VectorXd row =
        backend().download(reader.read(part, last, {0, rows.count(part)}).transposed());
    offset += q / (1 + q) * ((row - columns.shift) - columns.offset);
  }
  return {backend(), columns.shift, offset, extra_scales.cwiseQuotient(columns.unit)};
}

VectorXd System::row_magnitudes(const VectorXd& term_scales) const {
  const double leak = covariates.condition * gram_noise(float64) / rank_threshold(rows.scalar) *
                      x.spread.cwiseProduct(term_scales).norm() *
                      std::sqrt(rows.total_weight / double(rows.rows));
  return x.magnitude.cwiseProduct(term_scales).norm() * host_roots().head(order()).array() + leak;
}

Array System::gram_of_rows(Scalar scalar, const Packing* terms) const {
  const Pass blocks = pass(order() * order() * size_of(scalar));
  GramSum sum(backend(), order(), scalar, blocks.workers());
  std::vector<Reader> readers(blocks.workers(), Reader(rows));
  std::vector<Scratch> scratch(blocks.workers());
  blocks.run([&](Range block, int worker) {
    const MatrixView a = room_for(scratch[worker], block.size, scalar);
    read(readers[worker], block, a, terms);
    sum.add(a, worker);
  });
  return sum.total();
}

void System::summarise() {
  wide() ? summarise_rows() : summarise_columns();
  gram_diagonal = backend().download(linalg::diagonal(gram));
  if (is_kernel())
    kernel_noise = gram_noise(float64) * gram_diagonal.cwiseAbs().sum() + kernel_rounding(*this);
}

void System::summarise_columns() {
  const Index d = rows.terms;
  const Index t = plan.few_targets ? rows.targets : 0;
  const bool centred = objective.fit_intercept;
  const Pass blocks = pass((d + t) * (d + t) * size_of(plan.gram));
  std::vector<Reader> readers(blocks.workers(), Reader(rows));
  std::vector<Scratch> scratch(blocks.workers());
  std::vector<Survey> surveys{Survey(rows, Part::terms, centred)};
  if (t > 0) surveys.emplace_back(rows, Part::targets, centred);

  // One pass gives the Gram matrix of [X Y 1] about trial centres. Its last row and its diagonal
  // are the columns' moments, unless it is in float or has overflowed.
  const Array ones = backend().clone(VectorXd::Ones(blocks.block()).eval());
  const auto dense_gram = [&](bool moments_apart) {
    GramSum sum(backend(), d + t + 1, plan.gram, blocks.workers());
    blocks.run([&](Range block, int worker) {
      Reader& reader = readers[worker];
      const MatrixView packed = room_for(scratch[worker], block.size, plan.gram, t + 1);
      const double* weights = moments_apart ? reader.weights(block) : nullptr;
      const double* roots = reader.root_weights(block);
      const auto take = [&](const Survey& survey, Part part, const MatrixView& target) {
        const MatrixView values = reader.read(part, block, {0, target.cols});
        if (moments_apart) survey.add(values, 0, weights, worker);
        backend().transform(values, survey.trial(roots), target);
        return values;
      };
      const MatrixView terms = take(surveys[0], Part::terms, packed.middle_cols(0, d));
      if (t > 0) take(surveys[1], Part::targets, packed.middle_cols(d, t));
      backend().transform(ones.middle_rows(0, block.size), {.row_scale = roots},
                          packed.middle_cols(d + t, 1));
      sum.add(packed, worker, terms.middle_rows(block.size, block.size));
    });
    return sum.total();
  };
  Array joint;
  for (bool good = false, moments_apart = plan.gram == float32; !good; moments_apart = true) {
    const bool splits = !moments_apart && offers_split(rows);
    if (splits) surveys[0].centre_only(*rows.dense_terms);
    for (Survey& survey : surveys) survey.start(blocks.workers());
    joint = splits ? split_gram(rows, blocks, surveys[0].trial(nullptr),
                                surveys.back().trial(nullptr), t)
                   : dense_gram(moments_apart);
    if (!moments_apart) {
      const VectorXd sums = backend().download(joint.middle_rows(d + t, 1).transposed());
      const VectorXd squares = backend().download(linalg::diagonal(joint));
      surveys[0].adopt(sums.head(d), squares.head(d));
      if (t > 0) surveys[1].adopt(sums.segment(d, t), squares.segment(d, t));
    }
    good = true;
    for (Survey& survey : surveys) good &= survey.finish();
  }
  // From the trial centres to the means, and without an intercept on to 0.
  const auto add_outer = [&](double sign, const VectorXd& (Survey::*vector)() const) {
    VectorXd row(d + t);
    row.head(d) = (surveys[0].*vector)();
    if (t > 0) row.tail(t) = (surveys[1].*vector)();
    backend().add_gram(backend().clone(row).transposed(), sign * rows.total_weight,
                       joint.block(0, 0, d + t, d + t), {});
  };
  add_outer(-1, &Survey::drift);
  if (!centred) add_outer(1, &Survey::means);
  x = std::move(surveys[0].columns());
  y = t > 0 ? std::move(surveys[1].columns()) : measure(rows, Part::targets, centred);
  gram = {joint.block(0, 0, d, d), joint.owner};
  if (t > 0) right = backend().clone(joint.block(d, 0, t, d).transposed());
  adopt_columns();
}

void System::adopt_columns() {
  set_metric();
  metric = term_metric;
  x_packing = {backend(), x};
  y_packing = {backend(), y};
}

void System::summarise_rows() {
  if (metric.size() == 0) {
    x = measure(rows, Part::terms, objective.fit_intercept);
    y = measure(rows, Part::targets, objective.fit_intercept);
    set_metric();
    metric.setOnes(order());
    Reader reader(rows);
    if (rows.weighted) {
      const double* roots = reader.root_weights({0, rows.rows});
      root_weights = backend().clone({roots, rows.rows, 1, 1, rows.rows, backend().device()});
    }
    x_packing = reflected(Part::terms, term_metric);
    adopt_targets_by_rows();
  }
  gram = byte_gram_of_rows(*this);
  if (!gram.empty()) plan.gram = float64;
  if (gram.empty()) gram = is_kernel() ? kernel_gram(*this) : sparse_gram_of_rows(*this);
  if (gram.empty()) gram = gram_of_rows(plan.gram);
}

void System::set_metric() {
  if (is_kernel() && objective.penalty_factors.size() > 0) {
    throw InvalidInput("a kernel's terms cannot have penalty factors; leave them out");
  }
  if (is_kernel()) {
    // One unit for all entries, and α goes with the entries and not with their squares.
    const double largest = x.magnitude.cwiseProduct(x.unit).maxCoeff();
    const double kernel_unit = largest > 0 ? power_of_two(largest) : 1;
    scales.setOnes(rows.terms);
    term_metric = full_metric = x.unit / kernel_unit;
    alpha_unit = rows.weight_unit * kernel_unit;
    return;
  }
  const double noise = rank_threshold(rows.scalar);
  const auto varies = x.spread.array() > noise * x.magnitude.array();
  const VectorXd& factors = objective.penalty_factors;
  // Among themselves, covariates take the least norm in these scales.
  const VectorXd own_scales = scales.size() > 0 ? scales : x.spread.cwiseProduct(x.unit).eval();
  if (scales.size() == 0) {
    scales = standardising_scales(x, objective, rows.scalar, rows.first_unscaled);
    if (factors.size() > 0) scales.array() *= factors.array().sqrt();
  }
  covariate_terms.clear();
  for (Index j = 0; j < factors.size(); ++j) {
    if (factors[j] > 0) continue;
    scales[j] = 0;
    if (varies(j) && own_scales[j] > 0) covariate_terms.push_back(j);
  }
  term_metric = (varies && scales.array() > 0).select(x.unit.cwiseQuotient(scales), 0);
  const double largest = term_metric.cwiseProduct(x.spread).maxCoeff();
  const double metric_unit = largest > 0 ? power_of_two(largest) : 1;
  term_metric /= metric_unit;
  alpha_unit = rows.weight_unit * metric_unit * metric_unit;
  full_metric = term_metric;
  for (const Index j : covariate_terms)
    full_metric[j] = covariate_metric * x.unit[j] / own_scales[j];
  if (wide()) return;
  term_metric = full_metric;
  for (const Index j : covariate_terms) scales[j] = x.unit[j] / (term_metric[j] * metric_unit);
}

VectorXd System::kept_scales() const {
  VectorXd kept = (term_metric.array() > 0).select(scales, 0);
  for (const Index j : covariate_terms) kept[j] = covariate_metric * x.unit[j] / full_metric[j];
  return kept;
}

}  // namespace ridgeback::engine
