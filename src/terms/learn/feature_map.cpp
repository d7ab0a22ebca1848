// Feature maps from data, and their terms for inspection.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/memory.hpp"
#include "data/outline.hpp"
#include "ridgeback/error.hpp"
#include "system/input.hpp"
#include "terms/learn/location.hpp"
#include "terms/maps/mapped_rows.hpp"
#include "theory/random.hpp"

namespace ridgeback::features {

using namespace engine;

namespace {

/// Evenly spaced quantiles, interpolated between neighbouring values, without repeats.
VectorXd quantiles(std::vector<double> values, int count) {
  std::vector<double> found;
  auto sorted_to = values.begin();
  for (int k = 0; k < count; ++k) {
    const double place = double(k) * double(values.size() - 1) / (count - 1);
    const auto below = values.begin() + static_cast<Index>(place);
    std::nth_element(sorted_to, below, values.end());
    sorted_to = below;
    const double above =
        below + 1 < values.end() ? *std::min_element(below + 1, values.end()) : *below;
    const double quantile = std::lerp(*below, above, place - std::floor(place));
    if (found.empty() || quantile > found.back()) found.push_back(quantile);
  }
  return VectorXd::Map(found.data(), std::ssize(found));
}

/// The quantiles. Many of them would spell out the column, so those are taken of its outline.
VectorXd knots_among(std::vector<double> values, int count) {
  if (count > Splines{}.knots && std::size_t(count) * data::rows_a_point > values.size()) {
    std::ranges::sort(values);
    values = data::outline_of(values);
  }
  return quantiles(std::move(values), count);
}

/// Turns expansions into groups of terms.
class Learner {
 public:
  explicit Learner(const Data& data) : rows_(feature_rows(data)) {}

  void add(const Polynomial& how, const std::vector<Index>& columns) {
    groups.push_back({"polynomial",
                      columns,
                      {{"degree", number(how.degree)},
                       {"interactions", number(double(how.interactions))},
                       {"powers", number(double(how.powers))}}});
  }

  void add(const Splines& how, const std::vector<Index>& columns) {
    constexpr int most_knots = 10'000;
    if (how.knots < 2 || how.knots > most_knots) {
      throw InvalidInput("the splines have ", how.knots, " knots; give 2 to ", most_knots);
    }
    const VectorXd& deviations = location().deviations;
    const std::vector<Index> counted = rows_.positive_indices();
    Reader reader(rows_);
    for (const Index column : columns) {
      if (deviations[column] == 0) {
        add(Polynomial{.degree = 1}, {column});  // There is nothing to bend.
        continue;
      }
      const VectorXd all = reader.read(Part::terms, {0, rows_.rows}, {column, 1}).to_eigen();
      const auto values = all(counted);
      groups.push_back({"splines",
                        {column},
                        {{"degree", number(how.degree)},
                         {"knots", knots_among({values.begin(), values.end()}, how.knots)}}});
    }
  }

  void add(const Fourier& how, const std::vector<Index>& columns) {
    if (how.components < 1) {
      throw InvalidInput("there are ", how.components, " Fourier components; give 1 or more");
    }
    const Index width = std::ssize(columns);
    require_room_for_terms(double(how.components), "the Fourier map", "ask for fewer components");
    data::require_memory(16 * double(how.components) * double(width),
                         "the Fourier map's frequencies",
                         "ask for fewer components, or choose fewer columns");
    const VectorXd scales = how.standardize ? VectorXd(location().inverse_deviations()(columns))
                                            : VectorXd::Ones(width);
    const double variance = location().deviations(columns).cwiseProduct(scales).squaredNorm();
    const double gamma = checked_gamma(how.gamma.value_or(variance > 0 ? 1 / variance : 1));
    // The kernel's Fourier transform is normal with variance 2·gamma; these are in turns.
    MatrixXd frequencies(width, how.components), phases(how.components, 1);
    stats::Random(how.seed, stats::Purpose::frequencies, 0)
        .fill(stats::span_of(frequencies), stats::Noise::gaussian,
              std::sqrt(2 * gamma) / (2 * std::numbers::pi));
    stats::Random(how.seed, stats::Purpose::frequencies, 1).fill_uniform(stats::span_of(phases));
    groups.push_back({"fourier",
                      columns,
                      {{"origin", location().means(columns)},
                       {"scales", scales},
                       {"frequencies", std::move(frequencies)},
                       {"phases", std::move(phases)}}});
  }

  void add(const Custom& how, const std::vector<Index>& columns) {
    groups.push_back({"custom", columns, {{"terms", number(double(how.terms))}}, how.function});
  }

  /// A dead column gets no terms, as standardising would blow them up.
  [[nodiscard]] std::vector<Index> live(const std::vector<Index>& columns) {
    std::vector<Index> found;
    std::ranges::copy_if(columns, std::back_inserter(found), [&](Index column) {
      return !std::ranges::binary_search(location().dead, column);
    });
    return found.empty() ? columns : found;
  }

  std::vector<TermGroup> groups;

 private:
  const Location& location() {
    if (!location_) location_.emplace(rows_);
    return *location_;
  }

  Rows rows_;
  std::optional<Location> location_;
};

}  // namespace
}  // namespace ridgeback::features

namespace ridgeback {

using namespace features;

std::shared_ptr<const FeatureMap> FeatureMap::learn(const Data& data,
                                                    const std::vector<Expansion>& expansions) {
  Learner learner(data);
  for (const Expansion& expansion : expansions) {
    auto columns = expansion.columns.empty() ? all_columns(data.x.cols) : expansion.columns;
    require_columns(columns, data.x.cols);
    if (!std::holds_alternative<Custom>(expansion.kind)) columns = learner.live(columns);
    std::visit([&](const auto& how) { learner.add(how, columns); }, expansion.kind);
  }
  return std::make_shared<FeatureMap>(data.x.cols, std::move(learner.groups));
}

MatrixXd FeatureMap::transform(const Design& x, const Execution& execution) const {
  const double cells = double(x.rows) * double(terms_);
  data::require_memory(
      8 * cells,
      "a matrix of " + std::to_string(x.rows) + " × " + std::to_string(terms_) + " terms",
      "give the map to the fit, which never stores them");
  if (x.is_dense()) engine::require_reachable("X", x.dense(), execution);
  const auto backend = linalg::make_backend(execution, 50 * cells);
  const auto source =
      term_rows(data::array_rows({.x = x}), 1, {std::shared_ptr<void>(), this}, backend);
  MatrixXd terms(x.rows, terms_);
  const linalg::Pass pass(*backend, x.rows, block_rows(*backend, terms_));
  std::vector<data::Buffers> buffers(pass.workers());
  pass.run([&](Range rows, int worker) {
    backend->copy(source->terms(rows, {0, terms_}, buffers[worker]).high,
                  terms.middleRows(rows.first, rows.size));
  });
  return terms;
}

}  // namespace ridgeback
