#pragma once

#include "ridgeback/formula.hpp"
#include "terms/formula/response.hpp"

namespace ridgeback::formula {

/// What a model of a formula holds beside its terms and coefficients.
struct Record {
  std::string text;
  Response response;
  bool was_found = false;          ///< By the automatic search.
  bool has_own_penalties = false;  ///< One for each term, in place of the model's λ.
  std::vector<Effect> effects;     ///< Largest first.
  std::vector<Index> effect_of_part;
};

}  // namespace ridgeback::formula
