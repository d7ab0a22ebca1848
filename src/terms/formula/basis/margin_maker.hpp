#pragma once

#include <map>

#include "terms/formula/basis/margin.hpp"
#include "terms/formula/basis/sample.hpp"
#include "terms/formula/syntax/binder.hpp"

namespace ridgeback::formula {

/// Learns margins from the training cells, each once. It borrows the schema and the sample.
class MarginMaker {
 public:
  using Shared = std::shared_ptr<const Margin>;
  static constexpr Index most_waves = 16;

  struct Settings {
    double guard = 0;  ///< As for a prediction, and holds a number near its training range too.
    /// If given, levels, means and polynomials are those of these rows, and not the sample's.
    std::shared_ptr<const data::RowSource> all_rows;
    Execution execution;
  };
  MarginMaker(const table::Schema& schema, const Sample& sample, Settings settings);

  [[nodiscard]] const table::Schema& schema() const { return schema_; }
  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Binder& binder() const { return binder_; }
  [[nodiscard]] bool has_levels(const Factor& factor) const;

  /// Of a factor that is not smooth. Throws InvalidInput, perhaps a Fault, if the rows cannot bear
  /// it.
  Shared of(const Factor& factor);
  Shared waves(const Expression& variable, double period);
  Shared hats(const Expression& variable, double period, Index steps);

  /// The sample's values of a variable, rising, and how many rows have each.
  struct Tally {
    std::vector<double> values, counts;
  };
  const Tally& tally(const Expression& variable);

 private:
  template <class Visit>
  void for_each_value(const Expression& input, Visit visit) const;
  [[nodiscard]] Margin levels(const Factor& factor) const;
  [[nodiscard]] Margin indicator(const Expression& column) const;
  [[nodiscard]] Margin polynomial(const Factor& factor) const;
  [[nodiscard]] Margin warp(const Expression& variable, double period);

  const table::Schema& schema_;
  const Sample& sample_;
  Settings settings_;
  Binder binder_;
  std::map<std::string, Shared> made_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace ridgeback::formula
