#include "terms/formula/basis/sample.hpp"

#include <algorithm>

#include "linalg/threads.hpp"
#include "terms/formula/basis/margin.hpp"
#include "theory/random.hpp"

namespace ridgeback::formula {

Sample Sample::subset(const std::vector<Index>& rows) const {
  Sample part{cells(rows, Eigen::indexing::all), targets(rows), weights(rows)};
  for (const Index row : rows) part.origins.push_back(origins[row]);
  return part;
}

void for_each_stretch(const data::RowSource& source, const Execution& execution,
                      const std::function<void(const Stretch&)>& visit) {
  const data::RowSource::Shape shape = source.shape();
  const Index step = std::max<Index>(1, (1 << 15) / (shape.terms + 1));
  data::Buffers buffers;
  for (Index first = 0; first < shape.rows; first += step) {
    linalg::poll(execution.interrupted);
    const linalg::Range rows{first, std::min(step, shape.rows - first)};
    visit({first, source.terms(rows, {0, shape.terms}, buffers).high,
           source.targets(rows, {0, 1}, buffers),
           shape.weighted ? source.weights(rows, buffers) : MatrixView()});
  }
}

Sample draw_sample(const data::RowSource& source, Index most, std::uint64_t seed,
                   const Execution& execution) {
  const data::RowSource::Shape shape = source.shape();
  const Index capacity = std::min(most, shape.rows);
  Sample sample{Eigen::MatrixXd(capacity, shape.terms), Eigen::VectorXd(capacity),
                Eigen::VectorXd(capacity)};
  // Vitter's reservoir, since the rows of positive weight have not been counted.
  stats::Random random(seed, stats::Purpose::sample, 0);
  std::vector<double> draws;
  Index seen = 0;
  for_each_stretch(source, execution, [&](const Stretch& stretch) {
    draws.resize(stretch.cells.rows);
    random.fill_uniform(draws);
    for (Index i = 0; i < stretch.cells.rows; ++i) {
      const double weight = shape.weighted ? cell_at(stretch.weights, i, 0) : 1;
      if (weight == 0) continue;
      const Index at = ++seen <= capacity ? seen - 1 : static_cast<Index>(draws[i] * double(seen));
      if (at >= capacity) continue;
      if (seen <= capacity) sample.origins.emplace_back();
      sample.origins[at] = stretch.first + i;
      for (Index j = 0; j < shape.terms; ++j) sample.cells(at, j) = cell_at(stretch.cells, i, j);
      sample.targets[at] = cell_at(stretch.targets, i, 0);
      sample.weights[at] = weight;
    }
  });
  std::vector<Index> order(sample.origins.size());
  for (Index i = 0; i < std::ssize(order); ++i) order[i] = i;
  std::ranges::sort(order, {}, [&](Index i) { return sample.origins[i]; });
  return sample.subset(order);
}

}  // namespace ridgeback::formula
