#include "terms/formula/basis/contrasts.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace ridgeback::formula {
namespace {

/// A product of one function from each of some margins. Those without the indicator of any
/// reference level are linearly independent, so they are a basis in which two codings can be
/// compared.
using Monomial = std::map<const Margin*, Index>;

Monomial monomial_of(const Block& block, Index cell) {
  Monomial monomial;
  for (const auto& margin : block.margins()) {
    monomial[margin.get()] = cell % margin->width;
    cell /= margin->width;
  }
  return monomial;
}

bool is_reference(const Monomial::value_type& factor) {
  return factor.first->kind == Margin::Kind::levels && factor.second == factor.first->reference;
}

/// A product in that basis, with signs. A reference level's indicator is 1 less the other levels'.
std::vector<std::pair<Monomial, double>> expanded(const Monomial& product) {
  std::vector<std::pair<Monomial, double>> sum{{{}, 1}};
  for (const auto& factor : product) {
    const std::size_t count = sum.size();
    for (std::size_t k = 0; k < count; ++k) {
      if (!is_reference(factor)) sum[k].first.insert(factor);
      for (Index level = 0; is_reference(factor) && level < factor.first->width; ++level) {
        if (level == factor.second) continue;
        Monomial other = sum[k].first;
        other[factor.first] = level;
        const double sign = -sum[k].second;
        sum.emplace_back(std::move(other), sign);
      }
    }
  }
  return sum;
}

/// The basis products whose coefficients add up to that of a reference product. Where its block
/// has all levels of a factor, a level's coefficient is the reference's plus its own contrast.
std::vector<Monomial> summands(const Monomial& product, const std::set<const Margin*>& whole) {
  std::vector<Monomial> sum(1);
  for (const auto& factor : product) {
    if (is_reference(factor)) continue;
    const bool has_all_levels = whole.contains(factor.first);
    const std::size_t count = sum.size();
    for (std::size_t k = 0; k < count; ++k) {
      if (has_all_levels) sum.push_back(Monomial(sum[k]));
      sum[k].insert(factor);
    }
  }
  return sum;
}

}  // namespace

std::vector<Contrast> contrasts_of(const FormulaTerms& terms, const std::vector<Part>& reference,
                                   bool has_intercept) {
  // Each basis product's coefficient, as weights on the model's.
  std::map<Monomial, std::map<Index, double>> basis;
  for (Index k = 0; k < std::ssize(terms.parts()); ++k) {
    const Block& block = *terms.parts()[k].block;
    for (Index j = 0; !terms.parts()[k].band && j < block.width(); ++j) {
      for (const auto& [monomial, sign] : expanded(monomial_of(block, block.cells()[j])))
        basis[monomial][terms.first_of(k) + j] += sign;
    }
  }
  std::vector<Contrast> contrasts;
  const auto add = [&](const std::string& name, const std::vector<Monomial>& monomials) {
    std::map<Index, double> weights;
    for (const Monomial& monomial : monomials) {
      for (const auto& [j, weight] : basis[monomial]) weights[j] += weight;
    }
    std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
    contrasts.push_back({name, 0, {weights.begin(), weights.end()}});
  };
  if (has_intercept) {
    add("(intercept)", {Monomial()});
    contrasts.back().intercept = 1;
  }
  for (const Part& part : reference) {
    if (part.band) continue;
    const Block& block = *part.block;
    std::set<const Margin*> whole;
    for (const Index cell : block.cells()) {
      for (const auto& factor : monomial_of(block, cell)) {
        if (is_reference(factor)) whole.insert(factor.first);
      }
    }
    for (Index j = 0; j < block.width(); ++j)
      add(part.names[j], summands(monomial_of(block, block.cells()[j]), whole));
  }
  return contrasts;
}

std::vector<SmoothTerm> smooths_of(const FormulaTerms& terms) {
  std::vector<SmoothTerm> smooths;
  for (Index k = 0; k < std::ssize(terms.parts()); ++k) {
    const Part& part = terms.parts()[k];
    if (!part.band) continue;
    auto smooth = std::ranges::find(smooths, part.term, &SmoothTerm::name);
    if (smooth == smooths.end()) smooth = smooths.insert(smooth, {part.term});
    for (Index j = 0; j < part.block->width(); ++j) smooth->terms.push_back(terms.first_of(k) + j);
  }
  return smooths;
}

}  // namespace ridgeback::formula
