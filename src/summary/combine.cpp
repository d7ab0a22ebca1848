#include "summary/combine.hpp"

namespace ridgeback::engine {

Scatter combine(const Scatter& scatter, const std::vector<Combination>& terms,
                const std::vector<Index>& targets) {
  const Index d = std::ssize(terms), t = std::ssize(targets);
  std::vector<Combination> columns = terms;
  for (const Index target : targets) columns.push_back({{{scatter.terms() + target}}});
  Scatter result{.rows = scatter.rows,
                 .weight_unit = scatter.weight_unit,
                 .weight = scatter.weight,
                 .squared_weight = scatter.squared_weight,
                 .scalar = scatter.scalar,
                 .means = ExtendedMatrix::zeros(d + t, 1),
                 .unit = VectorXd::Ones(d + t),
                 .products = ExtendedMatrix::zeros(d + t, d),
                 .squares = ExtendedMatrix::zeros(t, 1),
                 .error = scatter.error};
  const VectorXd deviations = scatter.deviations();
  for (Index j = 0; j < d + t; ++j) {
    std::vector<Combination::Summand>& summands = columns[j].summands;
    result.means.high(j) = columns[j].constant;
    for (const auto& [term, factor] : summands)
      result.means.add(j, 0, scatter.means(term) * factor);
    std::erase_if(summands, [&](const auto& summand) { return deviations[summand.term] == 0; });
    double range = 0;
    for (const auto& [term, factor] : summands)
      range = std::max(range, std::abs(factor.high) * deviations[term]);
    if (range == 0) range = std::abs(result.means.high(j));
    if (range > 0) result.unit[j] = power_of_two(range);
    for (auto& [term, factor] : summands)
      factor = factor * Extended{scatter.unit[term] / result.unit[j]};
  }

  // Column by column: its products with the old columns, and from those with the new ones.
  std::vector<Extended> with_old(scatter.unit.size());
  for (Index j = 0; j < d; ++j) {
    std::ranges::fill(with_old, Extended{});
    for (const auto& [term, factor] : columns[j].summands) {
      for (Index c = 0; c < std::ssize(with_old); ++c)
        with_old[c] = normalised(with_old[c] + scatter.product(c, term) * factor);
    }
    for (Index i = j; i < d + t; ++i) {
      for (const auto& [term, factor] : columns[i].summands)
        result.products.add(i, j, with_old[term] * factor);
    }
  }
  for (Index k = 0; k < t; ++k) {
    for (const auto& [column, factor] : columns[d + k].summands)
      result.squares.set(k, 0, scatter.product(column, column) * factor * factor);
  }
  return result;
}

}  // namespace ridgeback::engine
