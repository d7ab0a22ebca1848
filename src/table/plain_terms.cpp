#include "table/plain_terms.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace ridgeback::table {

PlainTerms::PlainTerms(const Schema& schema, Coding coding)
    : coding_(coding), has_reference_(schema.columns.size()) {
  const std::vector<Column>& all = schema.columns;
  Index levels = 0;
  for (Index j = 0; j < std::ssize(all); ++j) {
    const Column& column = all[j];
    levels += std::ssize(column.levels);
    if (column.is_category()) continue;
    if (column.missing > 0) flagged_.push_back(j);
    // One value or none: the indicator says it all.
    if (column.missing > 0 && column.lowest == column.highest && coding != Coding::every_level)
      continue;
    if (runs_.empty() || runs_.back().first + runs_.back().size != j) runs_.push_back({j, 0});
    ++runs_.back().size;
    means_.push_back(column.mean);
    add(j, column.name, true);
  }
  for (const Index j : flagged_) add(j, all[j].name + " is missing", true);

  // Scattering an entry costs about what a few dense terms do.
  constexpr Index worth_splitting = 32, few = 4;
  for (Index j = 0; j < std::ssize(all); ++j) {
    const Column& column = all[j];
    if (!column.is_category()) continue;
    const Index count = std::ssize(column.levels);
    has_reference_[j] = coding == Coding::reference ||
                        (coding == Coding::symmetric && count == 2) ||
                        (coding == Coding::reference_after_first && !categories_.empty());
    full_sets_ += has_reference_[j] ? 0 : 1;
    const bool is_dense = levels < worth_splitting || count <= few;
    sparse_columns_ += is_dense ? 0 : 1;
    Category& category = categories_.emplace_back(Category{j, std::vector<Level>(count)});
    for (Index k = has_reference_[j] ? 1 : 0; k < count; ++k) {
      const std::string& level = column.levels[k];
      const auto term = static_cast<std::int32_t>(names_.size());
      const std::string name = column.name + (level.empty() ? " is missing" : "=" + level);
      category.levels[k] = {term, add(j, name, is_dense || column.shares[k] > 0.5),
                            column.shares[k]};
    }
  }
  if (names_.size() == means_.size()) return;
  std::unordered_set<std::string> taken;
  for (std::string& name : names_) {
    while (!taken.insert(name).second) name.insert(0, "(").push_back(')');
  }
}

std::int32_t PlainTerms::add(Index column, std::string name, bool is_dense) {
  if (is_dense) dense_.push_back(std::ssize(names_));
  names_.push_back(std::move(name));
  columns_.push_back(column);
  return is_dense ? static_cast<std::int32_t>(dense_.size()) - 1 : -1;
}

Index PlainTerms::most_entries(const MatrixView& cells) const {
  // Where there is room for every level, the cells need not be fetched twice.
  const Index terms = std::ssize(names_) - std::ssize(dense_);
  if (cells.rows * terms <= Index{1} << 19) return cells.rows * terms;
  Index entries = cells.rows * sparse_columns_;
  for (Index i = 0; sparse_columns_ > 0 && i < cells.rows; ++i) {
    const double* row = linalg::doubles(cells) + i * cells.row_stride;
    for (const Category& category : categories_) {
      if (std::isnan(row[category.column])) entries += std::ssize(category.levels);
    }
  }
  return entries;
}

void PlainTerms::write(const MatrixView& cells, const Output& output) const {
  const Index width = std::ssize(dense_), first_level = std::ssize(means_) + std::ssize(flagged_);
  Index entries = output.starts[0] = 0;
  for (Index i = 0; i < cells.rows; ++i) {
    const double* row = linalg::doubles(cells) + i * cells.row_stride;
    for (Index j = 0; j < cells.cols && i + 8 < cells.rows; j += 8)
      __builtin_prefetch(row + 8 * cells.row_stride + j);
    double* const dense = output.dense + i * width;
    double* next = dense;
    for (const linalg::Range& run : runs_) {
      const Index column = run.first, count = run.size;
      const double* mean = means_.data() + (next - dense);
#pragma omp simd
      for (Index j = 0; j < count; ++j) {
        const double value = row[column + j], other = mean[j];
        next[j] = std::isnan(value) ? other : value;
      }
      next += count;
    }
    for (const Index column : flagged_) *next++ = std::isnan(row[column]) ? 1 : 0;
    std::fill(dense + first_level, dense + width, 0);
    const auto set = [&](const Level& level, double value) {
      if (level.place >= 0) {
        dense[level.place] = value;
      } else if (level.term >= 0) {
        output.indices[entries] = level.term;
        output.values[entries++] = value;
      }
    };
    for (const auto& [column, levels] : categories_) {
      if (!std::isnan(row[column])) {
        set(levels[static_cast<Index>(row[column])], 1);
      } else {
        for (const Level& level : levels) set(level, level.share);
      }
    }
    output.starts[i + 1] = entries;
  }
}

}  // namespace ridgeback::table
