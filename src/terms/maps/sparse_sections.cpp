// Sections at sparse centres, at a cost that follows the entries that two rows share.

#include <cmath>
#include <ranges>

#include "data/compressed.hpp"
#include "ridgeback/error.hpp"
#include "terms/maps/sections.hpp"

namespace ridgeback::features {
namespace {

using Kind = Kernel::Kind;
using Entries = std::vector<std::pair<Index, double>>;  ///< Of one row, with rising columns.

std::vector<std::int64_t> whole_numbers_in(const TermGroup& group, const char* name) {
  const auto values = matrix_in(group, name, any_size, 1).reshaped().array();
  if (!(values >= 0 && values < 0x1p53 && values == values.floor()).all())
    throw InvalidInput("the ", group.kind, " terms' ", name, " must be whole numbers, 0 or more");
  return {values.begin(), values.end()};
}

data::Compressed centres_in(const TermGroup& group) {
  const auto starts = whole_numbers_in(group, "starts");
  const auto columns = whole_numbers_in(group, "indices");
  if (starts.size() < 2 || group.numbers.contains("origin") || group.numbers.contains("mixing") ||
      !std::ranges::equal(group.columns, std::views::iota(Index{0}, std::ssize(group.columns)))) {
    throw InvalidInput("sparse centres need a row, all columns in order, and no origin or mixing");
  }
  return data::Compressed(SparseView{.rows = std::ssize(starts) - 1,
                                     .cols = std::ssize(group.columns),
                                     .starts = {starts.data(), std::ssize(starts)},
                                     .indices = {columns.data(), std::ssize(columns)},
                                     .values = matrix_in(group, "values", std::ssize(columns), 1)});
}

class SparseSections final : public Basis {
 public:
  explicit SparseSections(const TermGroup& group)
      : kind_(kind_of(group)),
        function_(function_of(group)),
        centres_(centres_in(group)),
        by_columns_(centres_.transposed()),
        norms_(Eigen::ArrayXd::Zero(centres_.lines())) {
    if (group.numbers.contains("scales"))
      scales_ = matrix_in(group, "scales", centres_.width(), 1).data();
    for (Index c = 0; c < centres_.lines(); ++c)
      centres_.for_each(c, [&](Index, double value) { norms_[c] += size_of(value); });
  }

  [[nodiscard]] Index terms() const override { return centres_.lines(); }

  [[nodiscard]] std::string name(Index term, const Names& /*columns*/) const override {
    return std::string(name_of(kind_)) + "[" + std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& /*scratch*/,
             const linalg::Output& target) const override {
    write_rows(terms, target, [&](Index i, Entries& row) {
      for (Index j = 0; const double value : on_host(x).row(i)) {
        if (value != 0) row.emplace_back(j, value);
        ++j;
      }
    });
  }

  bool write_sparse(const data::Compressed& x, Range rows, Range terms,
                    const linalg::Output& target) const override {
    if (x.width() != centres_.width()) return false;
    write_lines(x, scales_, rows.first, terms, target);
    return true;
  }

  [[nodiscard]] Array among_centres(const Backend& backend) const {
    Array matrix = backend.matrix(terms(), terms());
    linalg::Pass(backend, terms(), 32).run([&](Range some, int) {
      write_lines(centres_, nullptr, some.first, {0, terms()},
                  matrix.middle_cols(some.first, some.size).transposed());
    });
    return matrix;
  }

 private:
  [[nodiscard]] double size_of(double value) const {
    return kind_ == Kind::laplacian ? std::abs(value) : value * value;
  }

  void write_lines(const data::Compressed& x, const double* scales, Index first, Range terms,
                   const linalg::Output& target) const {
    write_rows(terms, target, [&](Index i, Entries& row) {
      x.for_each(first + i, [&](Index j, double value) {
        row.emplace_back(j, scales != nullptr ? value * scales[j] : value);
      });
    });
  }

  template <class Read>
  void write_rows(Range terms, const linalg::Output& target, Read read) const {
    const Backend& host = linalg::plain_backend(Device::cpu);
    Entries row;
    Eigen::ArrayXd values(centres_.lines());
    for (Index i = 0; i < target.rows; ++i) {
      row.clear();
      read(i, row);
      compare(row, values);
      const MatrixView wanted = values.segment(terms.first, terms.size);
      if (kind_ != Kind::linear) host.apply(wanted, function_);
      host.copy(wanted, target.middle_rows(i, 1).transposed());
    }
  }

  /// The row's inner product with each centre, or its distance from each: the two norms, less what
  /// the shared entries take back.
  void compare(const Entries& row, Eigen::ArrayXd& values) const {
    values.setZero();
    double norm = 0;
    for (const auto& entry : row) {
      const double x = entry.second;
      norm += size_of(x);
      if (kind_ == Kind::laplacian) {
        by_columns_.for_each(entry.first, [&](Index c, double value) {
          if ((x > 0) == (value > 0)) values[c] += std::min(std::abs(x), std::abs(value));
        });
      } else {
        by_columns_.for_each(entry.first, [&](Index c, double value) { values[c] += x * value; });
      }
    }
    if (kind_ != Kind::rbf && kind_ != Kind::laplacian) return;
    values = (norms_ + norm - 2 * values).abs();
    for (Index c = 0; c < values.size(); ++c) {
      if (cancels(values[c], norms_[c] + norm, -function_.scale)) values[c] = distance(row, c);
    }
  }

  /// As a sum over differences.
  [[nodiscard]] double distance(const Entries& row, Index centre) const {
    double sum = 0;
    auto next = row.begin();
    centres_.for_each(centre, [&](Index j, double value) {
      for (; next != row.end() && next->first < j; ++next) sum += size_of(next->second);
      sum += size_of(next != row.end() && next->first == j ? value - next++->second : value);
    });
    for (; next != row.end(); ++next) sum += size_of(next->second);
    return sum;
  }

  Kind kind_;
  linalg::Pointwise function_;
  data::Compressed centres_, by_columns_;
  Eigen::ArrayXd norms_;
  const double* scales_ = nullptr;
};

}  // namespace

std::unique_ptr<Basis> sparse_section_basis(const TermGroup& group) {
  return std::make_unique<SparseSections>(group);
}

Array kernel_among_sparse_centres(const TermGroup& group, const Backend& backend) {
  return SparseSections(group).among_centres(backend);
}

void set_sparse_centres(TermGroup& group, const data::Compressed& x, const VectorXd& scales) {
  MatrixXd& starts = group.numbers["starts"].setZero(x.lines() + 1, 1);
  MatrixXd& columns = group.numbers["indices"].setZero(x.entries(), 1);
  MatrixXd& values = group.numbers["values"].setZero(x.entries(), 1);
  for (Index i = 0, entry = 0; i < x.lines(); ++i) {
    x.for_each(i, [&](Index j, double value) {
      columns(entry) = double(j);
      values(entry++) = value * scales[j];
    });
    starts(i + 1) = double(entry);
  }
}

}  // namespace ridgeback::features
