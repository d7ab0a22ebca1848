#pragma once

#include "system/scatter.hpp"

namespace ridgeback::engine {

/// constant + Σ factor · (a scatter's term)
struct Combination {
  struct Summand {
    Index term;
    Extended factor{1};
  };
  std::vector<Summand> summands;
  double constant = 0;
};

/// The scatter of the same rows with these as their terms, and these of its targets. It is computed
/// in double-double, so columns that are dependent by construction come out so.
Scatter combine(const Scatter& scatter, const std::vector<Combination>& terms,
                const std::vector<Index>& targets);

}  // namespace ridgeback::engine
