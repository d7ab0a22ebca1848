#include <algorithm>
#include <set>

#include "table/encoding.hpp"
#include "terms/formula/basis/layout.hpp"

namespace ridgeback::formula {

FormulaTerms::FormulaTerms(std::vector<Part> parts) : parts_(std::move(parts)) {
  std::set<const Margin*> known;
  for (const Part& part : parts_) {
    const Block& block = *part.block;
    const Index first = firsts_.emplace_back(std::ssize(names_));
    names_.insert(names_.end(), part.names.begin(), part.names.end());
    if (block.is_in_user_units()) first_unscaled_ = std::ssize(names_);
    if (block.is_sparse()) entries_a_row_ += block.entries_a_row();
    for (Index j = 0; !block.is_sparse() && j < block.width(); ++j) dense_.push_back(first + j);
    for (const auto& margin : block.margins()) {
      if (!margin->input.is_column() && known.insert(margin.get()).second)
        computed_.push_back(margin.get());
    }
  }
  if (!parts_.empty()) return;
  names_ = {"(none)"};
  dense_ = {0};
}

Index FormulaTerms::most_entries(const MatrixView& cells) const {
  Index entries = cells.rows * entries_a_row_;
  for (const Part& part : parts_) {
    for (const auto& margin : part.block->margins()) {
      if (!part.block->is_sparse() || margin->kind != Margin::Kind::levels) continue;
      for (Index i = 0; i < cells.rows; ++i) {
        if (margin->level_of(evaluate(margin->input, cells, i)) < 0) entries += part.block->width();
      }
    }
  }
  return entries;
}

void FormulaTerms::write(const MatrixView& cells, const Output& output) const {
  constexpr Index step = 128;  // The margins' values stay in cache.
  Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> dense(
      output.dense, cells.rows, std::ssize(dense_));
  if (parts_.empty()) dense.setZero();
  Index entries = output.starts[0] = 0;
  std::vector<std::pair<Index, Values>> sparse;
  for (Index first = 0; first < cells.rows; first += step) {
    const Index rows = std::min(step, cells.rows - first);
    MarginValues margins(cells.middle_rows(first, rows));
    sparse.clear();
    for (Index part = 0, column = 0; part < std::ssize(parts_); ++part) {
      Values values = parts_[part].block->on(margins);
      if (values.is_sparse()) {
        sparse.emplace_back(firsts_[part], std::move(values));
      } else {
        dense.block(first, column, rows, values.width) = values.dense;
        column += values.width;
      }
    }
    for (Index i = 0; i < rows; ++i) {
      for (const auto& [first_term, values] : sparse) {
        for (Index e = values.starts[i]; e < values.starts[i + 1]; ++e) {
          output.indices[entries] = static_cast<std::int32_t>(first_term + values.indices[e]);
          output.values[entries++] = values.entries[e];
        }
      }
      output.starts[first + i + 1] = entries;
    }
  }
}

std::optional<Refusal> FormulaTerms::refusal(const MatrixView& cells) const {
  for (Index i = 0; i < cells.rows; ++i) {
    for (const Margin* margin : computed_) {
      if (auto refused = margin->refusal(cells, i)) return refused;
    }
  }
  return {};
}

const FormulaTerms* terms_of(const table::Encoding* encoding) {
  return encoding != nullptr ? dynamic_cast<const FormulaTerms*>(encoding->terms.get()) : nullptr;
}

}  // namespace ridgeback::formula
