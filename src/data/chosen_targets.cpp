#include "data/chosen_targets.hpp"

#include "data/same_terms.hpp"

namespace ridgeback::data {
namespace {

class ChosenTargets final : public SameTerms {
 public:
  ChosenTargets(std::shared_ptr<const RowSource> source, std::vector<Index> targets)
      : SameTerms(std::move(source)), targets_(std::move(targets)) {}

  [[nodiscard]] Shape shape() const override {
    Shape shape = source_->shape();
    shape.targets = std::ssize(targets_);
    return shape;
  }
  MatrixView targets(Range rows, Range targets, Buffers& buffers) const override {
    std::vector<Index> places(targets_.begin() + targets.first,
                              targets_.begin() + targets.first + targets.size);
    const Range span{places.front(), places.back() - places.front() + 1};
    if (span.size == targets.size) return source_->targets(rows, span, buffers);
    for (Index& place : places) place -= span.first;
    Buffers own;
    const MatrixView all = source_->targets(rows, span, own);
    const linalg::Backend& owner = linalg::plain_backend(all.device);
    const MatrixView block =
        buffers.targets.get(owner, rows.size, targets.size, all.scalar, linalg::order_of(all));
    owner.gather(all.transposed(), places.data(), block.transposed());
    return block;
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return chosen_targets(source_->subset(std::move(rows)), targets_);
  }

 private:
  std::vector<Index> targets_;
};

}  // namespace

std::shared_ptr<const RowSource> chosen_targets(std::shared_ptr<const RowSource> source,
                                                std::vector<Index> targets) {
  return std::make_shared<ChosenTargets>(std::move(source), std::move(targets));
}

}  // namespace ridgeback::data
