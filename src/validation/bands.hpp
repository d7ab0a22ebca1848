#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// A filter G (directions × penalties) as band-wise products of low rank.
///
/// Every penalty's fitted values are U·diag(G[:, l])·C, a full product each. Within a band of
/// neighbouring eigenvalues G ≈ profiles · mixing with a few profiles, so a few products and a
/// cheap mixture give all penalties.
struct Bands {
  struct Band {
    Range directions;
    Range terms;  ///< Its rows of `mixing`.
  };
  std::vector<Band> bands;
  /// directions × the largest rank; a band's profiles are the first columns of its rows.
  MatrixXd profiles;
  /// terms × penalties. Empty where compressing gains nothing: then the profiles are G itself.
  MatrixXd mixing;
};

/// Keeps each entry within its band's tolerance of the largest in its band and column, divided by
/// its row's importance relative to the least in the band.
Bands compress(const MatrixXd& filter, const VectorXd& importance,
               const std::function<double(Range)>& tolerance_for);

/// One band, with no mixing.
Bands uncompressed(const MatrixXd& filter);

}  // namespace ridgeback::engine
