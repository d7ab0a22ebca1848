#include "job/scorecard.hpp"

#include <cmath>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::job {

using Eigen::ArrayXd;

Scorecard::Scorecard(std::vector<TestScore> lines)
    : lines_(std::move(lines)), sums_(lines_.size()) {
  for (std::size_t a = 0; a < lines_.size(); ++a) {
    for (std::size_t b = 0; b < lines_.size(); ++b) {
      if (a != b && lines_[a].target == lines_[b].target &&
          lines_[a].is_class == lines_[b].is_class)
        differences_[{a, b}] = {};
    }
  }
}

void Scorecard::add(const Eigen::MatrixXd& observed, const Eigen::MatrixXd& predicted,
                    const Eigen::VectorXd& weights) {
  Eigen::ArrayXXd losses(observed.rows(), observed.cols());
  for (Index k = 0; k < observed.cols(); ++k) {
    const auto is_absent = observed.col(k).array().isNaN();
    const ArrayXd w = is_absent.select(0, weights), y = is_absent.select(0, observed.col(k));
    const ArrayXd errors = is_absent.select(0, y - predicted.col(k).array());
    losses.col(k) = lines_[k].is_class ? ArrayXd((errors != 0).cast<double>()) : errors.square();
    Sums& sums = sums_[k];
    const double weight = w.sum();
    if (weight == 0) continue;
    const double mean = (w * y).sum() / weight, gap = mean - sums.mean;
    const double share = weight / (sums.weight + weight);
    sums.squares += (w * (y - mean).square()).sum() + sums.weight * share * gap * gap;
    sums.mean += share * gap;
    sums.rows += (w > 0).count();
    sums.weight += weight;
    sums.squared_weight += w.square().sum();
    sums.loss += (w * losses.col(k)).sum();
    sums.absolute += (w * errors.abs()).sum();
    for (Index i = 0; lines_[k].is_class && i < y.size(); ++i) sums.commonest.add(y.row(i), w[i]);
  }
  for (auto& [pair, sums] : differences_) {
    const ArrayXd terms =
        weights.array() * (losses.col(Index(pair.first)) - losses.col(Index(pair.second)));
    sums.first += (weights.array() * terms).sum();
    sums.second += terms.square().sum();
  }
}

std::vector<TestScore> Scorecard::results(const std::string& table) const {
  std::vector<TestScore> all;
  for (std::size_t k = 0; k < lines_.size(); ++k) {
    const Sums& sums = sums_[k];
    if (sums.rows == 0) {
      throw InvalidInput(table, " has no row with a value of ", report::quote(lines_[k].target),
                         " and a positive weight\nhint: give a table whose targets are known");
    }
    all.push_back({lines_[k].model, lines_[k].target, lines_[k].is_class, sums.rows,
                   sums.loss / sums.weight, sums.absolute / sums.weight,
                   1 - sums.loss / sums.squares, sums.commonest.weight() / sums.weight});
  }
  for (const auto& [pair, sums] : differences_) {
    const auto [own, rival] = pair;
    TestScore& result = all[own];
    result.has_rivals = true;
    const double gap = result.loss - all[rival].loss;
    if (gap <= result.behind) continue;
    const double spread =
        sums.second - 2 * gap * sums.first + gap * gap * sums_[own].squared_weight;
    result.is_best = false;
    result.behind = gap;
    result.behind_error = std::sqrt(std::max(spread, 0.0)) / sums_[own].weight;
  }
  return all;
}

}  // namespace ridgeback::job
