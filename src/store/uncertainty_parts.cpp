// An Uncertainty as named matrices, and back.

#include <algorithm>

#include "ridgeback/error.hpp"
#include "ridgeback/uncertainty.hpp"

namespace ridgeback {
namespace {

template <class Fields, class Visit>
void for_each_field(Fields& fields, Visit visit) {
  visit("centre", fields.centre);
  visit("root", fields.root);
  visit("shrinkage", fields.shrinkage);
  visit("free_scales", fields.free_scales);
  visit("span", fields.span);
  visit("rounding", fields.rounding);
  visit("alpha", fields.alpha);
  visit("flat_solver", fields.flat_solver);
  visit("flat_overlaps", fields.flat_overlaps);
  visit("flat_scales", fields.flat_scales);
  visit("noise_deviation", fields.noise_deviation);
  visit("noise_df", fields.noise_df);
  visit("posterior_deviation", fields.posterior_deviation);
  visit("posterior_df", fields.posterior_df);
  visit("held_out_errors", fields.held_out_errors);
  visit("held_out_shifts", fields.held_out_shifts);
}

/// Those that a model may lack. They are stored only where they are set.
template <class Fields, class Visit>
void for_each_optional_field(Fields& fields, Visit visit) {
  visit("posterior_mean", fields.posterior_mean);
  visit("jackknife_coefficients", fields.jackknife_coefficients);
  visit("mean_deviation", fields.mean_deviation);
  visit("typical_weight", fields.typical_weight);
  visit("scale_knots", fields.scale_knots);
  visit("scales", fields.scales);
  visit("is_never_negative", fields.is_never_negative);
}

bool is_set(double field) { return field != 0; }
bool is_set(const Eigen::VectorXd& field) { return field.size() > 0; }

bool is_consistent(const Uncertainty& u) {
  const Index terms = u.centre.size(), directions = u.root.cols();
  const auto fits = [&](const Eigen::VectorXd& field) {
    return !is_set(field) || field.size() == terms;
  };
  return fits(u.posterior_mean) && fits(u.jackknife_coefficients) && u.root.rows() == terms + 1 &&
         u.shrinkage.size() == directions && u.free_scales.size() == terms &&
         u.span.rows() == terms && u.flat_scales.size() == terms && u.flat_solver.rows() == terms &&
         u.flat_overlaps.rows() == terms && u.flat_solver.cols() == u.flat_overlaps.cols() &&
         u.held_out_shifts.rows() == directions &&
         u.held_out_shifts.cols() == u.held_out_errors.size() &&
         std::ranges::is_sorted(u.held_out_errors) && (u.shrinkage.array() >= 0).all() &&
         u.scales.size() == u.scale_knots.size() && u.scales.size() != 1 &&
         std::ranges::is_sorted(u.scale_knots) && (u.scales.array() > 0).all() && u.noise_df > 0 &&
         u.posterior_df > 0 && u.typical_weight > 0;
}

}  // namespace

Uncertainty::Parts Uncertainty::parts() const {
  Parts all;
  const auto write = [&]<class Field>(const char* name, const Field& field) {
    if constexpr (std::same_as<Field, double>) {
      all[name].setConstant(1, 1, field);
    } else {
      all[name] = field;
    }
  };
  for_each_field(*this, write);
  for_each_optional_field(*this, [&](const char* name, const auto& field) {
    if (is_set(field)) write(name, field);
  });
  return all;
}

Uncertainty Uncertainty::from(const Parts& parts) {
  Uncertainty result;
  const auto read = [&]<class Field>(const char* name, Field& field) {
    constexpr bool is_number = std::same_as<Field, double>;
    const auto found = parts.find(name);
    if (found == parts.end() || !found->second.allFinite() ||
        (!std::same_as<Field, Eigen::MatrixXd> && found->second.cols() != 1) ||
        (is_number && (found->second.rows() != 1 || found->second(0) < 0))) {
      throw InvalidInput("the intervals' \"", name,
                         "\" is missing or damaged; fit the model again");
    }
    if constexpr (is_number) {
      field = found->second(0);
    } else {
      field = found->second;
    }
  };
  for_each_field(result, read);
  for_each_optional_field(result, [&](const char* name, auto& field) {
    if (parts.contains(name)) read(name, field);
  });
  if (!is_consistent(result)) {
    throw InvalidInput("the intervals' parts do not fit each other; fit the model again");
  }
  return result;
}

}  // namespace ridgeback
