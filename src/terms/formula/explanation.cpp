#include "terms/formula/explanation.hpp"

#include <cmath>

#include "table/encoding.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::formula {

using Eigen::MatrixXd;

Explanation::Explanation(const Model& model) : model_(model) {
  if (!model.encoding || model.map || model.degree > 1 || model.targets() > 1) {
    throw InvalidInput(
        "only a model of a table, for one target and with plain terms or a formula, can be "
        "explained",
        "\nhint: fit one target at a time, and write curves as a formula's s() or poly()");
  }
  const table::Encoding& encoding = *model.encoding;
  names_ = {model.target_names.empty() ? "prediction" : model.target_names[0], "(baseline)"};
  coefficients_ = model.coefficients.to_eigen();
  if (const table::PlainTerms* plain = encoding.plain()) {
    // The baseline is a row of mean numbers and average levels.
    Eigen::RowVectorXd typical(encoding.schema.columns.size());
    for (Index j = 0; const table::Column& column : encoding.schema.columns) {
      names_.push_back(column.name);
      typical[j++] = column.is_category() ? table::missing_cell : column.mean;
    }
    effect_of_term_ = plain->columns();
    means_ = effects_on({typical.data(), 1, typical.size(), typical.size(), 1});
    return;
  }
  const Record& record = *encoding.record;
  response_ = record.response;
  means_.resize(std::ssize(record.effects));
  for (Index k = 0; const Effect& effect : record.effects) {
    names_.push_back(effect.name);
    means_[k++] = effect.mean;
  }
  for (Index k = 0; const Part& part : terms_of(&encoding)->parts())
    effect_of_term_.insert(effect_of_term_.end(), part.block->width(),
                           record.effect_of_part.at(k++));
}

MatrixXd Explanation::effects_on(const MatrixView& cells) const {
  constexpr Index step = 256;
  const table::Terms& terms = *model_.encoding->terms;
  const auto source = table::encoded_rows(data::array_rows({cells}), model_.encoding->terms);
  MatrixXd sums = MatrixXd::Zero(cells.rows, std::ssize(names_) - 2);
  data::Buffers buffers;
  for (Index first = 0; first < cells.rows && sums.cols() > 0; first += step) {
    const data::SplitBlock block =
        source->split({first, std::min(step, cells.rows - first)}, buffers);
    for (Index i = 0; i < block.dense.rows; ++i) {
      const auto add = [&](Index term, double value) {
        sums(first + i, effect_of_term_[term]) += coefficients_[term] * value;
      };
      for (Index j = 0; j < block.dense.cols; ++j)
        add(terms.dense_terms()[j], cell_at(block.dense, i, j));
      for (Index e = block.starts[i]; e < block.starts[i + 1]; ++e)
        add(block.indices[e], block.values[e]);
    }
  }
  return sums;
}

MatrixXd Explanation::of(const MatrixView& cells) const {
  MatrixXd result(cells.rows, names_.size());
  auto shares = result.rightCols(means_.size());
  shares = effects_on(cells).rowwise() - means_;
  const double centre = model_.intercepts[0] + means_.sum(), baseline = response_(centre);
  result.col(1).setConstant(baseline);
  for (Index i = 0; i < cells.rows; ++i) {
    const double move = shares.row(i).sum();
    result(i, 0) = response_(centre + move);
    if (result(i, 0) == centre + move && baseline == centre) continue;
    // The secant's slope, over a step that is long enough to have digits.
    const double least = 1e-9 * (std::abs(centre) + shares.row(i).lpNorm<1>());
    const double step = std::abs(move) > least ? move : least;
    if (step != 0) shares.row(i) *= (response_(centre + step) - baseline) / step;
  }
  return result;
}

}  // namespace ridgeback::formula
