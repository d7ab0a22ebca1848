#include "terms/formula/basis/block.hpp"

#include <algorithm>
#include <set>

namespace ridgeback::formula {
namespace {

/// Calls visit(cell, value) for the products in a row that are not known to be 0, with cells
/// rising.
template <class Visit>
void for_each_product(const std::vector<const Values*>& margins, Index last, Index row, Index cell,
                      double value, const Visit& visit) {
  const Values& margin = *margins[last];
  const auto descend = [&](Index function, double entry) {
    if (last == 0) return visit(cell * margin.width + function, value * entry);
    for_each_product(margins, last - 1, row, cell * margin.width + function, value * entry, visit);
  };
  if (margin.is_sparse()) {
    for (Index e = margin.starts[row]; e < margin.starts[row + 1]; ++e)
      descend(margin.indices[e], margin.entries[e]);
  } else {
    for (Index k = 0; k < margin.width; ++k) descend(k, margin.dense(row, k));
  }
}

}  // namespace

const Values& MarginValues::of(const Margin& margin) {
  const auto found = known_.find(&margin);
  return found != known_.end() ? found->second : known_[&margin] = margin.on(cells_);
}

Index count_products(const std::vector<std::shared_ptr<const Margin>>& margins) {
  Index count = 1;
  for (const auto& margin : margins)
    count = std::min(count * margin->width, Block::most_products + 1);
  return count;
}

Block::Block(std::vector<std::shared_ptr<const Margin>> margins, std::vector<Index> cells,
             std::vector<double> weights)
    : margins_(std::move(margins)), cells_(std::move(cells)), weights_(std::move(weights)) {
  if (std::ranges::none_of(margins_, &Margin::is_sparse)) return;
  positions_.assign(count_products(margins_), -1);
  for (Index j = 0; j < width(); ++j) positions_[cells_[j]] = static_cast<std::int32_t>(j);
}

bool Block::is_in_user_units() const {
  const auto is_number = [](const auto& margin) {
    return margin->kind == Margin::Kind::powers || margin->kind == Margin::Kind::orthogonal;
  };
  return !margins_.empty() && std::ranges::all_of(margins_, is_number);
}

std::vector<Index> Block::columns() const {
  std::set<Index> distinct;
  for (const auto& margin : margins_) {
    for (const Expression* column : columns_in(margin->input)) distinct.insert(column->column);
  }
  return {distinct.begin(), distinct.end()};
}

Index Block::entries_a_row() const {
  Index count = 1;
  for (const auto& margin : margins_)
    count *= !margin->is_sparse() ? margin->width : margin->kind == Margin::Kind::hats ? 2 : 1;
  return std::min(count, width());
}

Values Block::on(MarginValues& known) const {
  std::vector<const Values*> margins;
  margins.reserve(margins_.size());
  for (const auto& margin : margins_) margins.push_back(&known.of(*margin));
  Values values{.width = width()};
  if (positions_.empty()) {
    values.dense.resize(known.rows(), width());
    for (Index j = 0; j < width(); ++j) {
      auto product = values.dense.col(j).array();
      product = weights_[j];
      Index cell = cells_[j];
      for (const Values* margin : margins) {
        product *= margin->dense.col(cell % margin->width).array();
        cell /= margin->width;
      }
    }
    return values;
  }
  values.end_row();
  for (Index row = 0; row < known.rows(); ++row) {
    for_each_product(margins, std::ssize(margins) - 1, row, 0, 1, [&](Index cell, double value) {
      if (const Index j = positions_[cell]; j >= 0) values.add(j, weights_[j] * value);
    });
    values.end_row();
  }
  if (!is_sparse()) values.make_dense();
  return values;
}

}  // namespace ridgeback::formula
