#include "validation/scorer.hpp"

#include "system/gram_sum.hpp"

namespace ridgeback::engine {
namespace {

using linalg::reshaped;

class Scoring {
 public:
  explicit Scoring(const Scorer& scorer)
      : s_(scorer),
        backend_(scorer.backend),
        profiles_(backend_.clone(scorer.filter.profiles)),
        mixing_(backend_.clone(scorer.filter.mixing, scorer.scalar)),
        columns_(scorer.paired ? 1 : profiles_.cols),
        penalties_(mixing_.empty() ? columns_ : mixing_.cols) {}

  struct Workspace {
    Scratch factors, banded, corrections;
  };

  [[nodiscard]] Index penalties() const { return penalties_; }
  [[nodiscard]] Index factor_bytes() const {
    return s_.projections.rows * columns_ * s_.projections.cols * size_of(s_.scalar);
  }

  /// The right-hand factors for a tile of targets: column p·tile + k is profile p times target k.
  MatrixView factors(Range tile, Scratch& scratch) const {
    const MatrixView c = s_.projections.middle_cols(tile.first, tile.size);
    Scratch unfolded;
    const bool folded = !s_.basis.empty();
    MatrixView result =
        (folded ? unfolded : scratch)
            .get(backend_, c.rows, columns_ * tile.size, folded ? float64 : s_.scalar);
    if (s_.paired || tile.size == 1) {
      // One pass over the profiles, which for a single target are scaled by its projections.
      for (Index k = 0; k < tile.size; ++k) {
        const Array column = backend_.clone(c.middle_cols(k, 1));
        backend_.transform(profiles_.middle_cols(s_.paired ? tile.first + k : 0, columns_),
                           {.row_scale = doubles(column)}, result.middle_cols(k, columns_));
      }
    } else {
      for (Index p = 0; p < columns_; ++p) {
        backend_.transform(c, {.row_scale = doubles(profiles_.middle_cols(p, 1))},
                           result.middle_cols(p * tile.size, tile.size));
      }
    }
    if (!folded) return result;
    const Array in_terms = backend_.product(s_.basis, result);
    result = scratch.get(backend_, in_terms.rows, in_terms.cols, s_.scalar);
    backend_.copy(in_terms, result);
    return result;
  }

  /// Scores rows `part` of a block, which starts at `first_row`, for a tile of targets.
  void score(const Scorer::Block& block, Index first_row, Range part, const MatrixView& y,
             Range tile, const MatrixView& factors, const MatrixView& sums,
             Workspace& scratch) const {
    const MatrixView operand = block.operand.middle_rows(part.first, part.size);
    const bool is_given = !block.corrections.empty();
    const MatrixView corrections =
        is_given
            ? block.corrections
            : scratch.corrections.dense(backend_, part.size, penalties_ * tile.size, s_.scalar);
    if (mixing_.empty()) {
      if (!is_given) backend_.multiply(operand, factors, corrections, false);
    } else {
      const MatrixView banded =
          scratch.banded.dense(backend_, part.size, mixing_.rows * tile.size, s_.scalar);
      for (const auto& [directions, terms] : s_.filter.bands) {
        backend_.multiply(
            operand.middle_cols(directions.first, directions.size),
            factors.block(directions.first, 0, directions.size, terms.size * tile.size),
            banded.middle_cols(terms.first * tile.size, terms.size * tile.size), false);
      }
      const Index cells = part.size * tile.size;
      backend_.multiply(reshaped(banded, cells, mixing_.rows), mixing_,
                        reshaped(corrections, cells, penalties_), false);
    }
    const auto rows_of = [&](const MatrixView& m, Index col, Index width) {
      return m.empty() ? linalg::Strided{} : strided(m.block(part.first, col, part.size, width));
    };
    const Index group = s_.paired ? 1 : tile.size;
    for (Index k = 0; k < tile.size; k += group) {
      backend_.score(
          {.y = rows_of(y, k, group),
           .corrections = strided(corrections.middle_cols(k, penalties_ * group)),
           .inflation = rows_of(block.inflation, s_.paired ? tile.first + k : 0, penalties_),
           .targets = group,
           .weights = block.weights != nullptr ? block.weights + part.first : nullptr,
           .sums = doubles(sums.middle_cols(tile.first + k, group)),
           .loss = s_.loss,
           .keep_errors = s_.errors != nullptr});
    }
    for (Index l = 0; s_.errors != nullptr && l < penalties_; ++l) {
      backend_.copy(corrections.middle_cols(l * tile.size, tile.size),
                    s_.errors->block(first_row + part.first, l * s_.projections.cols + tile.first,
                                     part.size, tile.size));
    }
  }

 private:
  static linalg::Strided strided(const MatrixView& view) { return linalg::strided(view); }

  const Scorer& s_;
  const Backend& backend_;
  Array profiles_, mixing_;
  Index columns_, penalties_;
};

}  // namespace

bool Scorer::folds_basis(Index penalties, Index targets, Index directions) {
  // Beyond this, bands pay for the rotation, or the tile no longer fits in cache.
  return penalties * targets <= std::clamp<Index>(directions / 2, 256, 1024);
}

ErrorSums Scorer::run(Index rows, Feed& feed) const {
  const Scoring scoring(*this);
  const Index targets = projections.cols;
  const Index width = std::max(projections.rows, basis.rows);
  const linalg::Granularity grain = backend.granularity(width);
  const bool one_tile = !basis.empty();
  const Index tile_size = one_tile ? targets : grain.tile_targets;
  if (errors != nullptr) errors->resize(rows, scoring.penalties() * targets);

  // If the factors of all targets fit in memory, workers take blocks of rows. If not, they take
  // tiles of targets through one large slab of rows after another.
  const bool by_rows =
      one_tile || (scoring.factor_bytes() <= grain.slab_bytes / 4 && rows >= targets);
  const Index slab = std::max<Index>(grain.slab_bytes / (size_of(scalar) * (width + 1)), 960);
  const Pass outer(backend, rows, by_rows ? grain.block_rows : slab,
                   by_rows ? backend.workers() : 1);
  const Pass tiles(backend, targets, tile_size, by_rows ? 1 : backend.workers());
  std::vector<Scratch> kept(by_rows ? (targets + tile_size - 1) / tile_size : 0);
  std::vector<MatrixView> kept_factors;
  for (Index first = 0; by_rows && first < targets; first += tile_size) {
    kept_factors.push_back(
        scoring.factors({first, std::min(tile_size, targets - first)}, kept[first / tile_size]));
  }
  if (one_tile) feed.expect(kept_factors[0]);
  const std::vector<Array> sums = zeros_for(outer, backend, 3 * scoring.penalties(), targets);
  std::vector<Scoring::Workspace> rooms(backend.workers());
  outer.run([&](Range rows_here, int outer_worker) {
    const Block block = feed.prepare(rows_here, outer_worker);
    tiles.run([&](Range tile, int inner_worker) {
      const int worker = outer_worker + inner_worker;  // One of the two is always 0.
      const MatrixView factors = by_rows ? kept_factors[tile.first / tile_size]
                                         : scoring.factors(tile, rooms[worker].factors);
      const MatrixView y = feed.targets(rows_here, tile, worker);
      const Index step = one_tile ? rows_here.size : grain.tile_rows;
      for (Index first = 0; first < rows_here.size; first += step) {
        scoring.score(block, rows_here.first, {first, std::min(step, rows_here.size - first)}, y,
                      tile, factors, sums[outer_worker], rooms[worker]);
      }
    });
  });
  return backend.download(add_up(backend, sums));
}

}  // namespace ridgeback::engine
