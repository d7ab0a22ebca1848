// A kernel's sections k(·, cⱼ) as terms.

#include "features/basis.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::features {
namespace {

using linalg::Pointwise;
using Kind = Kernel::Kind;

/// With a mixing matrix, the terms are the sections times it: Nyström's features.
class SectionBasis final : public Basis {
 public:
  SectionBasis(const Backend& backend, Kind kind, const Pointwise& function,
               const MatrixView& centres, const MatrixView& mixing)
      : backend_(backend),
        kind_(kind),
        function_(function),
        centres_(memory_[0].fetch(backend, centres)),
        mixing_(memory_[1].fetch(backend, mixing)) {}

  [[nodiscard]] Index terms() const override {
    return mixing_.empty() ? centres_.rows : mixing_.cols;
  }

  [[nodiscard]] std::string name(Index term, const Names& /*columns*/) const override {
    return std::string(name_of(kind_)) + "[" + std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& scratch,
             const linalg::Output& target) const override {
    if (mixing_.empty()) return evaluate(x, centres_.middle_rows(terms.first, terms.size), target);
    const MatrixView sections = scratch.get(backend_, x.rows, centres_.rows);
    evaluate(x, centres_, sections);
    backend_.multiply(sections, mixing_.middle_cols(terms.first, terms.size), target, false);
  }

 private:
  void evaluate(const MatrixView& a, const MatrixView& b, const linalg::Output& target) const {
    if (target.row_stride != 1) return evaluate(b, a, target.transposed());
    if (kind_ == Kind::rbf || kind_ == Kind::laplacian) {
      backend_.distances(
          a, b, kind_ == Kind::rbf ? linalg::Distance::squared : linalg::Distance::absolute,
          target);
    } else {
      backend_.multiply(a, b.transposed(), target, false);
    }
    if (kind_ != Kind::linear) backend_.apply(target, function_);
  }

  const Backend& backend_;
  Kind kind_;
  Pointwise function_;
  std::array<linalg::Scratch, 2> memory_;
  MatrixView centres_, mixing_;
};

Kind kind_of(const TermGroup& group) {
  for (const Kind kind : {Kind::linear, Kind::polynomial, Kind::rbf, Kind::laplacian}) {
    if (group.kind == std::string(name_of(kind)) + " kernel") return kind;
  }
  throw InvalidInput("a kernel is of an unknown kind");
}

Pointwise function_of(const TermGroup& group, Kind kind) {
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

}  // namespace

std::unique_ptr<Basis> section_basis(const TermGroup& group, const Backend& backend) {
  const Kind kind = kind_of(group);
  const MatrixXd& centres = matrix_in(group, "centres", any_size, std::ssize(group.columns));
  const MatrixView mixing = group.numbers.contains("mixing")
                                ? matrix_in(group, "mixing", centres.rows(), any_size)
                                : MatrixView{};
  return std::make_unique<SectionBasis>(backend, kind, function_of(group, kind), centres, mixing);
}

}  // namespace ridgeback::features
