#include "inference/design_blocks.hpp"

namespace ridgeback::stats {
namespace {

Index block_rows(const System& system) {
  const linalg::Granularity grain = system.backend().granularity(system.rows.terms);
  return std::min(grain.block_rows, grain.slab_bytes / (8 * system.rows.terms) + 1);
}

}  // namespace

DesignBlocks::DesignBlocks(const System& system, const data::RowSource& source, Index target,
                           bool extended, Index bytes)
    : system_(system),
      source_(source),
      target_(target),
      extended_(extended),
      pass_(system.backend(), source.shape().rows, block_rows(system),
            system.pass(bytes).workers()),
      x_packing_(Packing(system.backend(), system.x)),
      y_packing_(Packing(system.backend(), system.y)),
      ones_(system.backend().clone(VectorXd::Ones(pass_.block()).eval())) {}

void DesignBlocks::run(const std::function<void(Block&, int)>& body) const {
  std::vector<Block> blocks(pass_.workers(), Block(*this));
  pass_.run([&](Range rows, int worker) {
    blocks[worker].load(rows);
    body(blocks[worker], worker);
  });
}

Pair DesignBlocks::Block::take(PairScratch& scratch, Index cols) const {
  const Backend& backend = all_->system_.backend();
  const MatrixView high = scratch.high.get(backend, rows.size, cols);
  if (!all_->extended_) return {high, high};
  const MatrixView low = scratch.low.get(backend, rows.size, cols);
  backend.set_zero(high);
  backend.set_zero(low);
  return {high, low};
}

void DesignBlocks::Block::load(Range block) {
  const Backend& backend = all_->system_.backend();
  const Index terms = all_->system_.rows.terms;
  rows = block;
  values_ = take(packed_, terms + 2);
  const auto pack = [&](Part part, Range cols, const Packing& packing, Index place) {
    const Pair source = reader.read_exactly(part, rows, cols);
    const Pair target = values_.middle_cols(place, cols.size);
    all_->extended_ ? backend.transform_extended(source, packing.transform(cols.first), target)
                    : backend.transform(source.high, packing.transform(cols.first), target.high);
    return source.high;
  };
  backend.copy(all_->ones_.middle_rows(0, rows.size), values_.high.middle_cols(0, 1));
  upcoming = pack(Part::terms, {0, terms}, all_->x_packing_, 1).middle_rows(rows.size, rows.size);
  pack(Part::targets, {all_->target_, 1}, all_->y_packing_, terms + 1);
}

MatrixView DesignBlocks::Block::times(const Pair& matrix, PairScratch& scratch) const {
  const Backend& backend = all_->system_.backend();
  const Pair left = values_.middle_cols(0, matrix.high.rows);
  const Pair result = take(scratch, matrix.high.cols);
  all_->extended_ ? backend.multiply_extended(left, matrix, result)
                  : backend.multiply(left.high, matrix.high, result.high, false);
  return result.high;
}

VectorXd DesignBlocks::Block::residuals(const Pair& recipe) {
  VectorXd result(rows.size);
  all_->system_.backend().copy(times(recipe, residuals_), result);
  return result;
}

}  // namespace ridgeback::stats
