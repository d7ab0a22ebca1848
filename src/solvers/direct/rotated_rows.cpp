#include "solvers/direct/rotated_rows.hpp"

#include "data/exact_targets.hpp"
#include "linalg/extended_matrix.hpp"

namespace ridgeback::engine {
namespace {

class RotatedRows final : public data::ExactTargets {
 public:
  RotatedRows(std::shared_ptr<const RowSource> source, std::shared_ptr<const Backend> backend,
              Packing packing, OwnedPair basis)
      : source_(std::move(source)),
        backend_(std::move(backend)),
        packing_(std::move(packing)),
        basis_(std::move(basis)) {
    const Index rows = source_->shape().rows, terms = basis_.high.cols;
    if (rows * terms > std::max(Index{1} << 21, 2 * terms * terms)) return;
    kept_ = {backend_->matrix(rows, terms), backend_->matrix(rows, terms)};
    const Pass pass(*backend_, rows, step());
    std::vector<data::Buffers> buffers(pass.workers());
    pass.run([&](Range block, int worker) {
      rotate(block, {0, terms}, buffers[worker],
             linalg::block_of(kept_.view(), block.first, 0, block.size, terms));
    });
  }

  [[nodiscard]] Shape shape() const override {
    const Shape given = source_->shape();
    return {.rows = given.rows,
            .terms = basis_.high.cols,
            .targets = given.targets,
            .weighted = given.weighted,
            .scalar = given.scalar,
            .target_order = given.target_order,
            .home = given.home,
            .has_low_parts = true,
            .is_mapped = true};
  }
  Pair terms(Range rows, Range terms, data::Buffers& buffers) const override {
    if (!kept_.high.empty())
      return linalg::block_of(kept_.view(), rows.first, terms.first, rows.size, terms.size);
    const Pair block = pair_in(buffers.terms, rows.size, terms.size);
    for (Index first = 0; first < rows.size; first += step()) {
      const Index count = std::min(step(), rows.size - first);
      rotate({rows.first + first, count}, terms, buffers,
             linalg::block_of(block, first, 0, count, terms.size));
    }
    return block;
  }
  Pair exact_targets(Range rows, Range targets, data::Buffers& buffers) const override {
    if (const auto* exact = dynamic_cast<const ExactTargets*>(source_.get()))
      return exact->exact_targets(rows, targets, inner(buffers));
    return {buffers.targets.fetch(*backend_, source_->targets(rows, targets, inner(buffers))), {}};
  }
  MatrixView weights(Range rows, data::Buffers& buffers) const override {
    return source_->weights(rows, inner(buffers));
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return std::make_shared<RotatedRows>(source_->subset(std::move(rows)), backend_, packing_,
                                         basis_);
  }
  [[nodiscard]] std::string name_term(Index /*row*/, Index term) const override {
    return "direction " + std::to_string(term);
  }
  [[nodiscard]] Index original_row(Index row) const override { return source_->original_row(row); }

 private:
  /// The source's own buffers, as it may use any of them.
  static data::Buffers& inner(data::Buffers& buffers) {
    if (!buffers.cursor) buffers.cursor = std::make_shared<data::Buffers>();
    return *static_cast<data::Buffers*>(buffers.cursor.get());
  }

  /// How many rows are rotated together. On the processor they should stay in cache.
  [[nodiscard]] Index step() const {
    return backend_->device() == Device::cpu ? 64
                                             : backend_->granularity(basis_.high.rows).block_rows;
  }

  Pair pair_in(Scratch& scratch, Index rows, Index cols) const {
    const MatrixView both = scratch.get(*backend_, rows, 2 * cols);
    return {both.middle_cols(0, cols), both.middle_cols(cols, cols)};
  }

  void rotate(Range rows, Range terms, data::Buffers& buffers, const Pair& target) const {
    backend_->set_zero(target.high);
    backend_->set_zero(target.low);
    constexpr Index panel = 512;
    for (Index first = 0; first < basis_.high.rows; first += panel) {
      const Index width = std::min(panel, basis_.high.rows - first);
      const Pair given = source_->terms(rows, {first, width}, inner(buffers));
      const Pair centred = pair_in(buffers.work, rows.size, width);
      backend_->transform_extended({buffers.fetched.fetch(*backend_, given.high),
                                    buffers.low_terms.fetch(*backend_, given.low)},
                                   packing_.transform(first), centred);
      backend_->multiply_extended(
          centred, linalg::block_of(basis_.view(), first, terms.first, width, terms.size), target);
    }
  }

  std::shared_ptr<const RowSource> source_;
  std::shared_ptr<const Backend> backend_;
  Packing packing_;
  OwnedPair basis_, kept_;
};

}  // namespace

Rows rotated_rows(const Rows& rows, const Packing& packing, const OwnedPair& basis) {
  Rows result = rows;
  result.source = std::make_shared<RotatedRows>(rows.source, rows.backend, packing, basis);
  static_cast<data::RowSource::Shape&>(result) = result.source->shape();
  result.scalar = rows.scalar;
  return result;
}

}  // namespace ridgeback::engine
