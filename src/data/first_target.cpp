#include "data/first_target.hpp"

#include "data/derived_rows.hpp"

namespace ridgeback::data {
namespace {

class FirstTarget final : public DerivedRows {
 public:
  using DerivedRows::DerivedRows;

  [[nodiscard]] Shape shape() const override {
    Shape shape = source_->shape();
    shape.targets = 1;
    return shape;
  }
  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    return source_->terms(rows, terms, buffers);
  }
  SplitBlock split(Range rows, Buffers& buffers) const override {
    return source_->split(rows, buffers);
  }
  [[nodiscard]] std::shared_ptr<const Compressed> sparse_terms(
      SparseView::Format format) const override {
    return source_->sparse_terms(format);
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return first_target(source_->subset(std::move(rows)));
  }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return source_->name_term(row, term);
  }
};

}  // namespace

std::shared_ptr<const RowSource> first_target(std::shared_ptr<const RowSource> source) {
  return std::make_shared<FirstTarget>(std::move(source));
}

}  // namespace ridgeback::data
