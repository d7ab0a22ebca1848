#pragma once

#include "solvers/direct/refine.hpp"

namespace ridgeback::stats {

using namespace engine;

/// A pass over rows of [1 X y], centred and in the engine's units but not weighted, on either side.
class DesignBlocks {
 public:
  /// One worker's block.
  class Block {
   public:
    explicit Block(const DesignBlocks& all) : reader(all.system_.rows, all.source_), all_(&all) {}

    /// [1 X], which the caller may overwrite.
    [[nodiscard]] MatrixView design() const {
      return values_.high.middle_cols(0, all_->system_.rows.terms + 1);
    }
    /// [1 X]·matrix, valid until the next call.
    MatrixView rotated(const Pair& matrix) { return times(matrix, rotated_); }
    /// [1 X y]·recipe, on the host.
    VectorXd residuals(const Pair& recipe);

    Range rows;
    Reader reader;
    MatrixView upcoming;  ///< Where the next terms probably lie; a hint, never to be read.

   private:
    friend DesignBlocks;
    struct PairScratch {
      Scratch high, low;
    };
    void load(Range block);
    Pair take(PairScratch& scratch, Index cols) const;
    MatrixView times(const Pair& matrix, PairScratch& scratch) const;

    const DesignBlocks* all_;
    Pair values_;
    PairScratch packed_, rotated_, residuals_;
  };

  /// `source` holds the system's rows or some of them. With `extended`, products are formed in
  /// double-double and then rounded. Each worker will keep `bytes` of sums.
  DesignBlocks(const System& system, const data::RowSource& source, Index target, bool extended,
               Index bytes);

  [[nodiscard]] const Pass& pass() const { return pass_; }
  void run(const std::function<void(Block&, int)>& body) const;

 private:
  const System& system_;
  const data::RowSource& source_;
  Index target_;
  bool extended_;
  Pass pass_;
  Packing x_packing_, y_packing_;
  Array ones_;
};

}  // namespace ridgeback::stats
