#pragma once

#include "data/derived_rows.hpp"

namespace ridgeback::data {

/// One source's terms as they are, beside the targets and weights of another or of the same.
class SameTerms : public DerivedRows {
 public:
  SameTerms(std::shared_ptr<const RowSource> terms, std::shared_ptr<const RowSource> rest)
      : DerivedRows(std::move(rest)), terms_(std::move(terms)) {}
  explicit SameTerms(std::shared_ptr<const RowSource> source)
      : DerivedRows(std::move(source)), terms_(source_) {}

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    return terms_->terms(rows, terms, buffers);
  }
  SplitBlock split(Range rows, Buffers& buffers) const override {
    return terms_->split(rows, buffers);
  }
  [[nodiscard]] std::shared_ptr<const Compressed> sparse_terms(
      SparseView::Format format) const override {
    return terms_->sparse_terms(format);
  }
  [[nodiscard]] const NarrowView* narrow_terms() const override { return terms_->narrow_terms(); }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return terms_->name_term(row, term);
  }

 protected:
  std::shared_ptr<const RowSource> terms_;
};

}  // namespace ridgeback::data
