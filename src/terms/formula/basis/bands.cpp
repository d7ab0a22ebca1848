#include "terms/formula/basis/bands.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::formula {
namespace {

constexpr Index wave_bands = 2;

/// A block in the making, to which margins are added one by one.
struct Product {
  std::vector<MarginMaker::Shared> margins;
  std::vector<Index> cells{0};
  std::vector<double> weights{1};

  void multiply(MarginMaker::Shared margin, bool drops_reference = false) {
    const Index stride = count_products(margins), count = std::ssize(cells);
    margins.push_back(std::move(margin));
    if (count_products(margins) > Block::most_products) {
      throw InvalidInput("a term of the formula has more than ",
                         report::grouped(Block::most_products),
                         " columns\nhint: multiply fewer factors, or factors with fewer levels");
    }
    std::vector<Index> old_cells = std::exchange(cells, {});
    std::vector<double> old_weights = std::exchange(weights, {});
    for (Index function = 0; function < margins.back()->width; ++function) {
      if (drops_reference && function == margins.back()->reference) continue;
      for (Index j = 0; j < count; ++j) cells.push_back(function * stride + old_cells[j]);
      weights.insert(weights.end(), old_weights.begin(), old_weights.end());
    }
  }

  std::shared_ptr<const Block> finish() && {
    if (cells.empty()) return nullptr;
    return std::make_shared<Block>(std::move(margins), std::move(cells), std::move(weights));
  }
};

/// It falls as one over the frequency, as a random walk's does.
double prior_deviation(const Margin& waves, Index wave) {
  if (wave == 0) return waves.line_scale > 0 ? 0.5 : 0;
  const Index harmonic = (wave + 1) / 2;
  return 1 / (waves.period > 0 ? double(harmonic) : std::max(1.0, double(wave) - 0.5));
}

/// Products of waves go by the product of their numbers: a hyperbolic cross, which holds those of
/// the largest prior deviation.
Product waves_of(const Shape& shape, Index band, MarginMaker& maker) {
  const bool is_pair = shape.axes.size() == 2;
  const std::array<Index, 3> edges =
      is_pair ? std::array<Index, 3>{-1, 8, 20} : std::array<Index, 3>{-1, 4, 12};
  Product product{.cells = {}, .weights = {}};
  for (const auto& [variable, period] : shape.axes)
    product.margins.push_back(maker.waves(variable, period));
  const Margin &first = *product.margins.front(), &second = *product.margins.back();
  for (Index j = 0; j < (is_pair ? second.width : 1); ++j) {
    for (Index i = 0; i < first.width; ++i) {
      double weight = prior_deviation(first, i);
      Index order = i;
      if (is_pair) {
        // Of the lines, only their own product. Where a column is not warped, its u is its line.
        const auto line = [](const Margin& margin) {
          return margin.period > 0 ? -1 : margin.line_scale > 0 ? 0 : 1;
        };
        if (i * j == 0 && (i != line(first) || j != line(second))) continue;
        weight *= prior_deviation(second, j);
        order *= j;
      }
      if (weight == 0 || order <= edges[band] || order > edges[band + 1]) continue;
      product.cells.push_back(j * first.width + i);
      product.weights.push_back(weight);
    }
  }
  return product;
}

Product hats_of(const Shape& shape, Index band, MarginMaker& maker) {
  const std::vector<int> resolutions = shape.resolutions();
  const Index steps = resolutions[band];
  // About what such a walk has left at this scale.
  Product product{.weights{0.9 / std::sqrt(double(steps))}};
  bool adds_detail = false;
  for (const Shape::Axis& axis : shape.axes) {
    const Index distinct = std::ssize(maker.tally(axis.variable).values);
    adds_detail |= distinct > resolutions[band - 1] + 1;
    product.multiply(maker.hats(axis.variable, axis.period, steps));
  }
  if (!adds_detail) product.cells.clear();
  return product;
}

}  // namespace

Shape::Shape(const Term& term, const MarginMaker& maker) {
  for (const Factor& factor : term.factors) {
    if (factor.kind != Factor::Kind::smooth) {
      others.push_back(factor);
      continue;
    }
    resolution = std::max(resolution, factor.resolution);
    for (const Expression& variable : factor.variables) {
      if (maker.binder().is_category(variable)) {
        others.push_back({Factor::Kind::plain, {variable}});
      } else {
        axes.push_back({variable, factor.period});
      }
    }
  }
}

std::vector<int> Shape::resolutions() const {
  if (axes.empty()) return {0};
  return axes.size() == 1 ? std::vector{4, 12, 32, 128} : std::vector{4, 8, 12, 24, 48};
}

std::string Shape::key() const {
  std::vector<Factor> factors = others;
  for (const auto& [variable, period] : axes)
    factors.push_back({Factor::Kind::smooth, {variable}, 0, 0, period});
  std::ranges::sort(factors, {}, [](const Factor& factor) { return text_of(factor); });
  return text_of(Term{factors});
}

std::shared_ptr<const Block> make_band(const Shape& shape, Index band, MarginMaker& maker) {
  Product product = shape.axes.empty()  ? Product{}
                    : band < wave_bands ? waves_of(shape, band, maker)
                                        : hats_of(shape, band, maker);
  if (product.cells.empty()) return nullptr;
  for (const Factor& factor : shape.others) product.multiply(maker.of(factor));
  const std::shared_ptr<const Block> block = std::move(product).finish();
  const bool may_have_gaps = band >= wave_bands || (shape.axes.empty() && shape.others.size() > 1);
  return may_have_gaps ? most_used(*block, maker.sample(), block->width()) : block;
}

std::shared_ptr<const Block> make_product(const std::vector<Factor>& factors,
                                          const std::vector<bool>& drops_reference,
                                          MarginMaker& maker) {
  Product product;
  for (std::size_t k = 0; k < factors.size(); ++k)
    product.multiply(maker.of(factors[k]), drops_reference[k]);
  return std::move(product).finish();
}

std::shared_ptr<const Block> most_used(const Block& block, const Sample& sample, Index most) {
  MarginValues margins(sample.cells);
  const Eigen::VectorXd use = block.on(margins).squared_norms();
  std::vector<Index> order(block.width());
  std::iota(order.begin(), order.end(), 0);
  // A hat that the rows barely touch would learn nothing.
  const bool has_hats = block.margins()[0]->kind == Margin::Kind::hats;
  const double least = has_hats ? 0.1 * std::pow(block.weights()[0], 2) : 0;
  std::erase_if(order, [&](Index j) { return use[j] <= least; });
  std::ranges::stable_sort(order, std::greater{}, [&](Index j) { return use[j]; });
  order.resize(std::min(most, std::ssize(order)));
  std::ranges::sort(order);
  Product kept{block.margins(), {}, {}};
  for (const Index j : order) {
    kept.cells.push_back(block.cells()[j]);
    kept.weights.push_back(block.weights()[j]);
  }
  return std::move(kept).finish();
}

}  // namespace ridgeback::formula
