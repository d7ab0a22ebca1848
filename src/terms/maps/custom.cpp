#include <limits>

#include "ridgeback/error.hpp"
#include "terms/maps/basis.hpp"

namespace ridgeback::features {
namespace {

class CustomBasis final : public Basis {
 public:
  CustomBasis(const Custom::Function& function, Index terms) : function_(function), terms_(terms) {}

  [[nodiscard]] Index terms() const override { return terms_; }

  [[nodiscard]] std::string name(Index term, const Names& /*columns*/) const override {
    return "custom[" + std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& scratch,
             const linalg::Output& target) const override {
    // The function gives all its terms at once, so it gets few rows where they are many.
    const Index height = (Index{1} << 21) / terms_ + 1;
    for (Index first = 0; first < x.rows; first += height) {
      const Index rows = std::min(height, x.rows - first);
      auto all = on_host(scratch.get(linalg::plain_backend(Device::cpu), rows, terms_));
      all.setConstant(std::numeric_limits<double>::quiet_NaN());  // Shows a term left unwritten.
      function_(on_host(x.middle_rows(first, rows)), all);
      on_host(target.middle_rows(first, rows)) = all.middleCols(terms.first, terms.size);
    }
  }

 private:
  const Custom::Function& function_;
  Index terms_;
};

}  // namespace

std::unique_ptr<Basis> custom_basis(const TermGroup& group, const Backend& /*backend*/) {
  if (!group.function) throw InvalidInput("the custom terms have no function; give one");
  return std::make_unique<CustomBasis>(group.function,
                                       whole_number_in(group, "terms", 1, Index{1} << 40));
}

}  // namespace ridgeback::features
