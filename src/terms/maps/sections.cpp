#include "terms/maps/sections.hpp"

#include <mutex>

#include "ridgeback/error.hpp"

namespace ridgeback::features {
namespace {

using linalg::Pointwise;
using Kind = Kernel::Kind;

VectorXd squared_norms(const MatrixView& rows) { return on_host(rows).rowwise().squaredNorm(); }

/// With a mixing matrix, the terms are the sections times it: Nyström's features.
class SectionBasis final : public Basis {
 public:
  SectionBasis(const TermGroup& group, const Backend& backend)
      : backend_(backend),
        kind_(kind_of(group)),
        function_(function_of(group)),
        centres_(memory_[0].fetch(
            backend, matrix_in(group, "centres", any_size, std::ssize(group.columns)))) {
    if (group.numbers.contains("mixing"))
      mixing_ = memory_[1].fetch(backend, matrix_in(group, "mixing", centres_.rows, any_size));
  }

  [[nodiscard]] Index terms() const override {
    return mixing_.empty() ? centres_.rows : mixing_.cols;
  }

  [[nodiscard]] std::string name(Index term, const Names& /*columns*/) const override {
    return std::string(name_of(kind_)) + "[" + std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& scratch,
             const linalg::Output& target) const override {
    if (mixing_.empty()) return evaluate(x, terms, target);
    const MatrixView sections = scratch.get(backend_, x.rows, centres_.rows);
    evaluate(x, {0, centres_.rows}, sections);
    backend_.multiply(sections, mixing_.middle_cols(terms.first, terms.size), target, false);
  }

  /// The lower triangle is computed, in strips, and mirrored.
  [[nodiscard]] Array among_centres() const {
    const Index count = centres_.rows;
    const bool by_products = uses_products(count);
    Array matrix = by_products ? backend_.zeros(count, count) : backend_.matrix(count, count);
    if (by_products) backend_.add_gram(centres_.transposed(), 1, matrix, {});
    const VectorXd norms = on_host(matrix).diagonal();
    constexpr Index width = 32;
    const Index strips = (count + width - 1) / width;
    backend_.for_each(strips, backend_.workers(), [&](Index task, int) {
      // Long and short strips take turns, so that the workers' shares are even.
      const Index first = width * (task % 2 == 0 ? task / 2 : strips - 1 - task / 2);
      const Index size = std::min(width, count - first), height = count - first;
      const MatrixView strip = matrix.block(first, first, height, size);
      const Side down{centres_.middle_rows(first, height), norms.data() + first};
      if (by_products) {
        auto corner = on_host(strip.middle_rows(0, size));
        corner.triangularView<Eigen::StrictlyUpper>() = corner.transpose();
      }
      complete(down, {down.rows.middle_rows(0, size), down.norms}, by_products, strip);
      backend_.copy(strip.middle_rows(size, height - size),
                    matrix.block(first, first + size, size, height - size).transposed());
    });
    return matrix;
  }

 private:
  struct Side {
    MatrixView rows;
    const double* norms = nullptr;  ///< Squared; for distances from products.
  };

  /// Whether so many rows meet the centres in a matrix product.
  [[nodiscard]] bool uses_products(Index rows) const {
    if (kind_ != Kind::rbf) return kind_ != Kind::laplacian;
    return backend_.device() == Device::cpu && rows >= 8 && centres_.cols >= many_features;
  }

  void evaluate(const MatrixView& x, Range some, const linalg::Output& target) const {
    Side a{x}, b{centres_.middle_rows(some.first, some.size)};
    const bool by_products = uses_products(x.rows);
    VectorXd norms;
    if (by_products && kind_ == Kind::rbf) {
      std::call_once(measured_, [&] { norms_ = squared_norms(centres_); });
      norms = squared_norms(x);
      a.norms = norms.data();
      b.norms = norms_.data() + some.first;
    }
    if (target.row_stride != 1) std::swap(a, b);
    const MatrixView out = target.row_stride != 1 ? target.transposed() : target;
    if (by_products) backend_.multiply(a.rows, b.rows.transposed(), out, false);
    complete(a, b, by_products, out);
  }

  /// Writes the kernel over the products, if those were computed.
  void complete(const Side& a, const Side& b, bool by_products, const linalg::Output& out) const {
    const bool is_distance = kind_ == Kind::rbf || kind_ == Kind::laplacian;
    if (is_distance && !(by_products && distances_from_products(a, b, out))) {
      backend_.distances(
          a.rows, b.rows,
          kind_ == Kind::rbf ? linalg::Distance::squared : linalg::Distance::absolute, out);
    }
    if (kind_ != Kind::linear) backend_.apply(out, function_);
  }

  /// ‖a‖² + ‖b‖² − 2aᵀb, or a sum over differences where that cancels. False if it does so often.
  [[nodiscard]] bool distances_from_products(const Side& a, const Side& b,
                                             const linalg::Output& out) const {
    const auto norms = Eigen::ArrayXd::Map(a.norms, a.rows.rows);
    const double largest = norms.maxCoeff(), gamma = -function_.scale;
    Index repairs = out.cols + out.rows * out.cols / 32;
    for (Index j = 0; j < out.cols; ++j) {
      auto column = Eigen::ArrayXd::Map(linalg::doubles(out.middle_cols(j, 1)), out.rows);
      column = (norms + b.norms[j] - 2 * column).abs();
      if (!cancels(0, largest + b.norms[j], gamma)) continue;
      for (Index i = 0; i < out.rows; ++i) {
        if (!cancels(column[i], norms[i] + b.norms[j], gamma)) continue;
        if (--repairs < 0) return false;
        column[i] = (on_host(a.rows).row(i) - on_host(b.rows).row(j)).squaredNorm();
      }
    }
    return true;
  }

  const Backend& backend_;
  Kind kind_;
  Pointwise function_;
  std::array<linalg::Scratch, 2> memory_;
  MatrixView centres_, mixing_;
  mutable std::once_flag measured_;
  mutable VectorXd norms_;
};

}  // namespace

Kernel::Kind kind_of(const TermGroup& group) {
  for (const Kind kind : {Kind::linear, Kind::polynomial, Kind::rbf, Kind::laplacian}) {
    if (group.kind == std::string(name_of(kind)) + " kernel") return kind;
  }
  throw InvalidInput("a kernel is of an unknown kind");
}

Pointwise function_of(const TermGroup& group) {
  const Kind kind = kind_of(group);
  if (kind == Kind::linear) return {};
  const double gamma = number_in(group, "gamma");
  if (!(gamma >= 0)) throw InvalidInput("the kernel's gamma is ", gamma, "; give 0 or more");
  if (kind != Kind::polynomial)
    return {.function = Pointwise::Function::exponential, .scale = -gamma};
  return {.function = Pointwise::Function::power,
          .scale = gamma,
          .offset = number_in(group, "coef0"),
          .degree = static_cast<int>(whole_number_in(group, "degree", 1, 100))};
}

std::unique_ptr<Basis> section_basis(const TermGroup& group, const Backend& backend) {
  return std::make_unique<SectionBasis>(group, backend);
}

Array kernel_among_centres(const TermGroup& group, const Backend& backend) {
  if (has_sparse_centres(group)) return kernel_among_sparse_centres(group, backend);
  return SectionBasis(group, backend).among_centres();
}

}  // namespace ridgeback::features
