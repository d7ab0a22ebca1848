#pragma once

// A smooth term is a sum of bands, from coarse to fine, each with its own penalty. So the evidence
// settles how rough the curve is, as well as how large. Coarse bands are a few dense waves, and
// fine ones are sparse hats.

#include "terms/formula/basis/block.hpp"
#include "terms/formula/basis/margin_maker.hpp"

namespace ridgeback::formula {

/// A term with its factors sorted into up to two smooth axes and the rest.
struct Shape {
  struct Axis {
    Expression variable;
    double period = 0;
  };
  std::vector<Axis> axes;
  std::vector<Factor> others;  ///< Also a category inside s(), as its levels.
  int resolution = 0;          ///< The highest k that was written.

  Shape(const Term& term, const MarginMaker& maker);
  /// The k of each band that such a term can have.
  [[nodiscard]] std::vector<int> resolutions() const;
  /// The same whatever the k and the order of the factors.
  [[nodiscard]] std::string key() const;
};

/// The band of that number, without the products that no row of the sample reaches. Null if the
/// columns have too few values for it. A shape without axes has one band.
[[nodiscard]] std::shared_ptr<const Block> make_band(const Shape& shape, Index band,
                                                     MarginMaker& maker);

/// All products of the factors' functions, without the reference level of those marked.
[[nodiscard]] std::shared_ptr<const Block> make_product(const std::vector<Factor>& factors,
                                                        const std::vector<bool>& drops_reference,
                                                        MarginMaker& maker);

/// The block's products that the most rows reach, if any do.
[[nodiscard]] std::shared_ptr<const Block> most_used(const Block& block, const Sample& sample,
                                                     Index most);

}  // namespace ridgeback::formula
