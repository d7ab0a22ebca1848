#include "report/shrinkage.hpp"

#include <algorithm>

#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"

namespace ridgeback::report {

using Eigen::Index;

Chart shrinkage_chart(const Eigen::VectorXd& eigenvalues, const Eigen::VectorXd& lambdas) {
  const Index rank = eigenvalues.size();
  const std::vector<Index> drawn = spread(rank, shrinkage_lines);
  Chart chart{.name = "shrinkage",
              .title = "Ridge gives up the weak directions first",
              .caption =
                  "A direction along which the features have variance μ keeps the share "
                  "μ/(μ + λ) of its least-squares fit: half at λ = μ.",
              .x = penalty_axis(),
              .y = {"share kept", Axis::Kind::linear, 0, 1.12},
              .horizontals = {{"least squares", 1}}};
  if (std::ssize(drawn) < rank) {
    append(chart.caption, " Drawn: ", drawn.size(), " of ", counted(rank, "direction"), ".");
  }
  for (std::size_t k = 0; k < drawn.size(); ++k) {
    const double mu = eigenvalues[drawn[k]];
    const bool named = k == 0 || k + 1 == drawn.size();
    chart.series.push_back({named ? join(k == 0 ? "strongest" : "weakest", ", μ = ", mu) : "",
                            Mark::line, palette::ramp(k / std::max(1.0, drawn.size() - 1.0)),
                            lambdas, mu / (mu + lambdas.array())});
  }
  return chart;
}

}  // namespace ridgeback::report
