#pragma once

#include <optional>

#include "terms/formula/syntax/expression.hpp"

namespace ridgeback::formula {

/// A function of the target that can be undone: a chain of steps, each of which only rises or only
/// falls, and has nothing but numbers as its other operand.
class Transform {
 public:
  static const Transform none, log, log1p, sqrt;

  Transform() = default;
  /// Of a formula's left side. Throws Fault unless it can be undone.
  explicit Transform(const Expression& target);
  /// From its name. Throws Fault.
  [[nodiscard]] static Transform named(const std::string& name);

  /// "none", "log", "log1p" or "sqrt"; any other is a text in y, such as "log10(y + 1)".
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has_short_name() const { return name_.find('(') == std::string::npos; }
  bool operator==(const Transform& other) const { return name_ == other.name_; }
  /// It, of the column of that name.
  [[nodiscard]] Expression of(const std::string& column) const;

  [[nodiscard]] double apply(double target) const;
  /// A sum that no target gives counts as the nearest that one does, and may give an infinity.
  [[nodiscard]] double invert(double sum) const;
  /// What invert() computes from `sum`, once `shift` is added to that.
  [[nodiscard]] Expression inverse(double shift) const;
  /// The ends of what invert() gives.
  [[nodiscard]] std::pair<double, double> reach() const;
  /// Why a target in that column cannot be transformed and come back, with a hint; if it cannot.
  [[nodiscard]] std::optional<std::string> refusal(double target, const std::string& column) const;

  [[nodiscard]] bool is_linear() const { return bends_ == 0; }
  /// If its only bend is a logarithm, invert(sum) is offset() + a·exp(rate()·sum). Else the rate is
  /// 0.
  [[nodiscard]] double rate() const { return bends_ == 1 ? rate_ : 0; }
  [[nodiscard]] double offset() const;
  /// Whether its only bend is a square root.
  [[nodiscard]] bool is_root() const { return bends_ == 1 && has_root_; }
  /// Whether a finite sum gives an infinite target, as 0 does after 1 / y.
  [[nodiscard]] bool has_pole() const;

 private:
  std::string name_ = "none";
  Expression forward_{"y"}, inverse_{"sum"};
  int bends_ = 0;  // The steps that are not linear.
  double rate_ = 0;
  bool has_root_ = false;
};

}  // namespace ridgeback::formula
