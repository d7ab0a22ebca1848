#include <cmath>

#include "terms/maps/basis.hpp"

namespace ridgeback::features {
namespace {

/// √(2/count)·cos 2π(xᵀfrequencyⱼ − phaseⱼ)
class FourierBasis final : public Basis {
 public:
  FourierBasis(const Backend& backend, const MatrixXd& frequencies, const MatrixXd& phases)
      : backend_(backend),
        frequencies_(memory_[0].fetch(backend, frequencies)),
        phases_(memory_[1].fetch(backend, phases)) {}

  [[nodiscard]] Index terms() const override { return phases_.rows; }

  [[nodiscard]] std::string name(Index term, const Names& columns) const override {
    return "fourier(" + columns[0] + (columns.size() > 1 ? ", ...)[" : ")[") +
           std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& /*scratch*/,
             const linalg::Output& target) const override {
    backend_.multiply(x, frequencies_.middle_cols(terms.first, terms.size), target, false);
    backend_.transform(target, {.shift = linalg::doubles(phases_) + terms.first}, target);
    backend_.apply(target, {.function = linalg::Pointwise::Function::cosine,
                            .scale = std::sqrt(2 / double(phases_.rows))});
  }

 private:
  const Backend& backend_;
  std::array<linalg::Scratch, 2> memory_;
  MatrixView frequencies_, phases_;
};

}  // namespace

std::unique_ptr<Basis> fourier_basis(const TermGroup& group, const Backend& backend) {
  const MatrixXd& frequencies =
      matrix_in(group, "frequencies", std::ssize(group.columns), any_size);
  return std::make_unique<FourierBasis>(backend, frequencies,
                                        matrix_in(group, "phases", frequencies.cols(), 1));
}

}  // namespace ridgeback::features
