#include <cmath>

#include "terms/maps/basis.hpp"

namespace ridgeback::features {
namespace {

class PolynomialBasis final : public Basis {
 public:
  PolynomialBasis(Index columns, const Polynomial& how) {
    require_room_for_terms(count(columns, how),
                           "a polynomial of degree " + std::to_string(how.degree) + " in " +
                               std::to_string(columns) + " columns",
                           "lower the degree, choose fewer columns, or use a polynomial kernel");
    for (Index column = 0; column < columns; ++column) terms_.push_back({none, column});
    // Each term of one degree begets the next's, by the columns from its own last one on.
    for (Index degree = 2, parent = 0; degree <= how.degree; ++degree) {
      for (const Index end = terms(); parent < end; ++parent) {
        const Index last = terms_[parent].column;
        const Index stop = how.interactions ? columns : last + 1;
        for (Index column = how.powers ? last : last + 1; column < stop; ++column) {
          terms_.push_back({parent, column});
        }
      }
    }
  }

  [[nodiscard]] Index terms() const override { return std::ssize(terms_); }

  [[nodiscard]] std::string name(Index term, const Names& columns) const override {
    const Index column = terms_[term].column;
    int power = 0;
    for (; term != none && terms_[term].column == column; term = terms_[term].parent) ++power;
    return (term == none ? "" : name(term, columns) + "*") + columns[column] +
           (power > 1 ? "^" + std::to_string(power) : "");
  }

  [[nodiscard]] bool reads(Index term, Index column) const override {
    return term != none && (terms_[term].column == column || reads(terms_[term].parent, column));
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& /*scratch*/,
             const linalg::Output& target) const override {
    const auto columns = on_host(x);
    auto out = on_host(target);
    for (Index j = 0; j < terms.size; ++j) {
      const auto [parent, column] = terms_[terms.first + j];
      if (parent >= terms.first) {
        out.col(j) = out.col(parent - terms.first).cwiseProduct(columns.col(column));
      } else {
        multiply_out(x, terms.first + j, out.col(j));
      }
    }
  }

 private:
  static constexpr Index none = -1;
  /// An earlier term, or none, times a column.
  struct Term {
    Index parent, column;
  };

  static double count(Index columns, const Polynomial& how) {
    const auto d = static_cast<double>(columns);
    if (!how.interactions) return how.powers ? d * how.degree : d;
    double total = 0, of_degree = 1;
    for (int k = 0; k < how.degree; ++k) {
      total += of_degree = std::round(of_degree * (how.powers ? d + k : d - k) / (k + 1));
    }
    return total;
  }

  /// In the order that `write` has for a parent at hand, so that every range gives the same bits.
  void multiply_out(const MatrixView& x, Index term, Eigen::Ref<VectorXd> product) const {
    const auto [parent, column] = terms_[term];
    if (parent == none) {
      product = on_host(x).col(column);
      return;
    }
    multiply_out(x, parent, product);
    product.array() *= on_host(x).col(column).array();
  }

  std::vector<Term> terms_;
};

}  // namespace

std::unique_ptr<Basis> polynomial_basis(const TermGroup& group, const Backend& /*backend*/) {
  return std::make_unique<PolynomialBasis>(
      std::ssize(group.columns),
      Polynomial{.degree = static_cast<int>(whole_number_in(group, "degree", 1, 100)),
                 .interactions = whole_number_in(group, "interactions", 0, 1) == 1,
                 .powers = whole_number_in(group, "powers", 0, 1) == 1});
}

}  // namespace ridgeback::features
