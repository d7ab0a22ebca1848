#include "data/outliers.hpp"

#include <span>

#include "data/compressed.hpp"

namespace ridgeback::data {
namespace {

constexpr double largest_share = 0.15, largest_share_with_code = 1.0 / 3;
constexpr std::size_t most_cells = 16;

/// Reads the rows of positive weight.
class Scanner {
 public:
  Scanner(const RowSource& source, Part part)
      : source_(source), shape_(source.shape()), part_(part) {
    if (part == Part::terms && shape_.sparse_entries)
      by_columns_ = source.sparse_terms(SparseView::Format::csc);
    if (!by_columns_) return;
    weights_ = weights({0, shape_.rows});
    rows_ = (weights_.array() > 0).count();
  }

  /// Calls visit(position in `columns`, row, value, count). The zeros that a sparse column does not
  /// store come at once, with the row −1.
  template <class Visit>
  void for_each_cell(std::span<const Index> columns, Visit visit) {
    for (Index k = 0; by_columns_ && k < std::ssize(columns); ++k) {
      Index zeros = rows_;
      by_columns_->for_each(columns[k], [&](Index row, double value) {
        if (weights_[row] == 0) return;
        visit(k, row, value, 1);
        --zeros;
      });
      if (zeros > 0) visit(k, -1, 0.0, zeros);
    }
    if (by_columns_ || columns.empty()) return;
    const Range span{columns.front(), columns.back() + 1 - columns.front()};
    const Index step = std::max<Index>(16, (Index{1} << 15) / span.size);
    for (Index first = 0; first < shape_.rows; first += step) {
      const Range rows{first, std::min(step, shape_.rows - first)};
      const Eigen::VectorXd of_rows = weights(rows);
      const Eigen::MatrixXd block = (part_ == Part::terms ? source_.terms(rows, span, buffers_).high
                                                          : source_.targets(rows, span, buffers_))
                                        .to_eigen();
      for (Index k = 0; k < std::ssize(columns); ++k) {
        for (Index i = 0; i < rows.size; ++i) {
          if (of_rows[i] > 0) visit(k, first + i, block(i, columns[k] - span.first), 1);
        }
      }
    }
  }

 private:
  Eigen::VectorXd weights(Range rows) {
    if (!shape_.weighted) return Eigen::VectorXd::Ones(rows.size);
    return source_.weights(rows, buffers_).to_eigen();
  }

  const RowSource& source_;
  RowSource::Shape shape_;
  Part part_;
  Buffers buffers_;
  std::shared_ptr<const Compressed> by_columns_;  // Null unless sparse, as the next two need.
  Eigen::VectorXd weights_;
  Index rows_ = 0;
};

}  // namespace

void Extremes::insert(End& end, double value, Index count) {
  auto* place = end.begin();
  while (place->value > value) ++place;
  if (place->value < value) {
    std::shift_right(place, end.end(), 1);
    *place = {value, 0};
  }
  place->count += count;
}

std::vector<Extremes::Entry> Extremes::listed(const End& end, double sign) {
  std::vector<Entry> entries;
  for (const Entry& entry : std::span(end).first(5)) {
    if (std::isfinite(entry.value)) entries.push_back({sign * entry.value, entry.count});
  }
  return entries;
}

std::optional<Bulk> Extremes::bulk(const Outlying& outlying) const {
  std::optional<Bulk> found;
  std::size_t most = 0;
  struct Outside {
    Index cells = 0, commonest = 0;
    void add(const Entry& entry) {
      cells += entry.count;
      commonest = std::max(commonest, entry.count);
    }
  } below;
  // Beside a few settings, such as the doses 0, 1 and 100, a value that repeats is one more.
  const bool may_have_code = std::isfinite(high_[5].value);
  const auto are_few = [&](const Outside& outside) {
    const bool has_code = may_have_code && outside.cells - outside.commonest <= 2;
    const Index counted = outside.cells - (has_code ? outside.commonest - 1 : 0);
    return outside.cells <= outlying.most_cells &&
           double(outside.cells) <= largest_share_with_code * double(cells_) &&
           double(counted) <= largest_share * double(cells_);
  };
  for (std::size_t a = 0; a < low_.size(); below.add(low_[a++])) {
    Outside outside = below;
    for (std::size_t b = 0; b < high_.size(); outside.add(high_[b++])) {
      const Bulk bulk{-low_[a].value, high_[b].value};
      if (!(bulk.lowest < bulk.highest) || !are_few(outside)) break;
      if (a + b <= most || (a > 0 && !(bulk.distance(-low_[a - 1].value) > outlying.least_gap)) ||
          (b > 0 && !(bulk.distance(high_[b - 1].value) > outlying.least_gap)))
        continue;
      most = a + b;
      found = bulk;
    }
  }
  return found;
}

std::vector<ColumnOutliers> find_outliers(const RowSource& source, Part part,
                                          const std::vector<Index>& columns,
                                          const Outlying& outlying) {
  Scanner scanner(source, part);
  std::vector<ColumnOutliers> found;
  std::vector<Index> with_outliers;
  constexpr std::size_t panel = 1 << 14;  // It bounds the memory for very many columns.
  for (std::size_t first = 0; first < columns.size(); first += panel) {
    const auto some = std::span(columns).subspan(first, std::min(panel, columns.size() - first));
    std::vector<Extremes> extremes(some.size());
    scanner.for_each_cell(
        some, [&](Index k, Index, double value, Index count) { extremes[k].add(value, count); });
    for (std::size_t k = 0; k < some.size(); ++k) {
      if (const std::optional<Bulk> bulk = extremes[k].bulk(outlying)) {
        found.push_back({*bulk});
        with_outliers.push_back(some[k]);
      }
    }
  }
  scanner.for_each_cell(with_outliers, [&](Index k, Index row, double value, Index) {
    const Bulk& bulk = found[k].bulk;
    if (row < 0 || !(value < bulk.lowest || value > bulk.highest)) return;
    ++found[k].count;
    std::vector<Outlier>& cells = found[k].cells;
    const auto distance = [&](const Outlier& cell) { return bulk.distance(cell.value); };
    cells.insert(std::ranges::upper_bound(cells, bulk.distance(value), std::greater{}, distance),
                 {row, with_outliers[k], value});
    if (cells.size() > most_cells) cells.pop_back();
  });
  std::erase_if(found, [](const ColumnOutliers& column) { return column.cells.empty(); });
  std::ranges::stable_sort(found, std::greater{}, [](const ColumnOutliers& column) {
    return column.bulk.distance(column.cells[0].value);
  });
  return found;
}

}  // namespace ridgeback::data
