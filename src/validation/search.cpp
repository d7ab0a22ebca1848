#include "validation/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::indexing::all;

constexpr Index per_decade = 8;
constexpr Index coarse_step = 4;
constexpr Index reach = 7;  // Points on each side of a minimum that the interpolation uses.
constexpr Index window = 2 * reach + 1;
/// A relative gain that is not worth another pass.
constexpr double negligible = 1e-11;

using Window = Eigen::Matrix<double, window, 1>;

/// With alternating signs, so that they take a window's highest difference.
const Window& binomials() {
  static const Window values = [] {
    Window row;
    row[0] = 1;
    for (Index k = 1; k < window; ++k) row[k] = -row[k - 1] * double(window - k) / double(k);
    return row;
  }();
  return values;
}

/// Lagrange's weights at `offset` lattice steps from a window's middle, in barycentric form.
Window interpolation_weights(double offset) {
  if (offset == std::round(offset)) return Window::Unit(reach + std::lround(offset));
  const Window weights = binomials().array() / (offset - Window::LinSpaced(-reach, reach).array());
  return weights / weights.sum();
}

/// Where the interpolant is least, within a step of the middle point, which is the lowest of three.
double lowest_offset(const Window& values) {
  const Window rises = values.array() - values[reach];
  const auto at = [&](double offset) { return interpolation_weights(offset).dot(rises); };
  double offset = 0;
  for (const double step : {1.0, 0.1, 0.01, 0.01}) {  // Parabolas, closing in.
    const double left = at(offset - step), middle = at(offset), right = at(offset + step);
    const double curvature = left - 2 * middle + right;
    if (!(curvature > 0)) break;
    offset = std::clamp(offset + step * (left - right) / (2 * curvature), -1.0, 1.0);
  }
  return at(offset) < 0 ? offset : 0;
}

/// Adds points to a curve, keeping it in rising order.
void merge(Curve& curve, const Curve& more) {
  const Index size = curve.alphas.size() + more.alphas.size();
  const auto stacked = [&](const MatrixXd& top, const MatrixXd& bottom) {
    MatrixXd both(size, bottom.cols());
    if (top.size() > 0) both.topRows(top.rows()) = top;
    both.bottomRows(bottom.rows()) = bottom;
    return both;
  };
  const VectorXd alphas = stacked(curve.alphas, more.alphas);
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index l) { return alphas[l]; });
  curve.criterion = more.criterion;
  curve.folds = more.folds;
  curve.alphas = alphas(order);
  curve.scores = stacked(curve.scores, more.scores)(order, all);
  curve.standard_errors = stacked(curve.standard_errors, more.standard_errors)(order, all);
}

void require_range(double low, double high) {
  if (low > 0 && std::isfinite(high)) return;
  throw InvalidInput("the columns' squares overflow or underflow, and so would the penalty; ",
                     "standardise or rescale X");
}

class Lattice {
 public:
  Lattice(const SearchSpace& space, bool per_target) : space_(space), per_target_(per_target) {
    // Far below the spectrum a fit is least squares, and far above it the mean.
    constexpr Index decades_above = 6, first_look = 3;
    const double smallest =
        std::min(std::max(space.smallest_eigenvalue, space.least_alpha), space.largest_eigenvalue);
    require_range(smallest, space.largest_eigenvalue / smallest);
    const auto decades_below =
        static_cast<Index>(std::clamp(std::log10(smallest / space.least_alpha), 0.0, 12.0));
    const double span = std::log10(space.largest_eigenvalue / smallest);
    // The margin keeps a whole number of decades from depending on rounding.
    const Index top = std::lround(std::ceil(span * per_decade / coarse_step - 1e-6)) * coarse_step +
                      decades_below * per_decade;
    lowest_alpha_ = space.largest_eigenvalue * std::pow(10.0, -double(top) / per_decade);
    wanted_.resize(top + decades_above * per_decade + 1);
    require_range(alpha(0), alpha(double(last())));
    want((decades_below - first_look) * per_decade,
         top + (space.stride > 2 ? 1 : first_look) * per_decade,
         space.exhaustive ? space.stride : coarse_step);
    if (space.stride <= 2 && space.exhaustive) want(0, last(), per_decade);
    if (space.stride > 2) {
      // Beyond the spectrum the curve hardly moves.
      want(0, (decades_below - first_look) * per_decade, 2 * per_decade);
      want(top + per_decade + coarse_step, last(), per_decade + coarse_step);
    }
    for (const double guess : space.guesses) {
      const Index point = std::lround(std::log10(guess / lowest_alpha_) * per_decade);
      want(point - reach - 2, point + reach + 2);
    }
  }

  /// Evaluates the wanted points; false if there are no new ones.
  bool extend(const Evaluator& evaluate) {
    std::vector<Index> fresh;
    for (Index point = 0; point <= last(); ++point) {
      if (wanted_[point] && !std::ranges::binary_search(points_, point)) fresh.push_back(point);
    }
    if (fresh.empty()) return false;
    VectorXd alphas(fresh.size());
    std::ranges::transform(fresh, alphas.begin(),
                           [&](Index point) { return alpha(double(point)); });
    merge(curve_, evaluate(alphas));
    points_.insert(points_.end(), fresh.begin(), fresh.end());
    std::ranges::sort(points_);
    objectives_ = per_target_ ? curve_.scores : MatrixXd(curve_.joint_scores());
    for (const auto& values : objectives_.colwise()) {
      visit_minima(values, 0, [&](Index l) { surround(values, l); });
      if (first_plain() > 0)
        visit_minima(values, first_plain(), [&](Index l) { surround(values, l); });
    }
    return true;
  }

  Optimum optimum(const Evaluator& evaluate) {
    const Index targets = curve_.scores.cols();
    Optimum best{.alphas = VectorXd(targets),
                 .scores = VectorXd(targets),
                 .standard_errors = VectorXd(targets)};
    std::vector<Index> rough;
    bool is_between = false;
    for (Index k = 0; k < objectives_.cols(); ++k) {
      auto [place, offset, lowest] = choose(k);
      if (offset != 0 && is_rough(objectives_.col(k), place)) {
        // Each is evaluated for all targets, so beyond some the nearest point has to do.
        constexpr Index most_rough = 256;
        std::ssize(rough) < most_rough ? rough.push_back(k) : void(offset = 0);
      }
      const Index count = per_target_ ? 1 : targets;
      best.alphas.segment(k, count).setConstant(alpha(double(points_[place]) + offset));
      best.scores.segment(k, count) =
          interpolate(curve_.scores.middleCols(k, count), place, offset);
      best.standard_errors.segment(k, count) =
          interpolate(curve_.standard_errors.middleCols(k, count), place, offset).cwiseMax(0.0);
      is_between |= offset != 0;
    }
    if (!rough.empty()) {
      const Curve exact = evaluate(best.alphas(rough));
      for (Index l = 0; const Index k : rough) {
        const auto own = Eigen::seqN(k, per_target_ ? 1 : targets);
        best.scores(own) = exact.scores(l, own);
        best.standard_errors(own) = exact.standard_errors(l++, own);
      }
    }
    if (!per_target_ && is_between) {
      merge(curve_, {.criterion = curve_.criterion,
                     .alphas = best.alphas.head(1),
                     .scores = best.scores.transpose(),
                     .standard_errors = best.standard_errors.transpose(),
                     .folds = curve_.folds});
    }
    best.curve = std::move(curve_);
    return best;
  }

 private:
  using Values = Eigen::Ref<const VectorXd>;

  /// A place between the evaluated points, and the objective there.
  struct Choice {
    Index place = 0;
    double offset = 0;
    double value = std::numeric_limits<double>::infinity();
  };

  /// The position of the first point that is no tiny penalty.
  [[nodiscard]] Index first_plain() const {
    return std::min((curve_.alphas.array() < space_.least_plain_alpha).count(),
                    curve_.alphas.size() - 1);
  }

  /// The minimum from the point at position `first` up.
  [[nodiscard]] Choice lowest(const Values& values, Index first) const {
    Choice best{first};
    if (!space_.smooth) {
      for (Index l = first; l < values.size(); ++l) {
        if (values[l] <= best.value) best = {l, 0, values[l]};
      }
      return best;
    }
    visit_minima(values, first, [&](Index l) {
      Choice choice{l, has_window(l) ? lowest_offset(values.segment<window>(l - reach)) : 0};
      choice.value = interpolate(values, l, choice.offset)(0);
      // A polynomial through scores that are many powers of ten apart can dip without bound.
      const bool overshoots = choice.value < values[l] - possible_dip(values, l) / 4 ||
                              (choice.value < 0 && values.minCoeff() >= 0);
      if (overshoots) choice = {l, 0, values[l]};
      if (choice.value < best.value) best = choice;
    });
    return best;
  }

  /// The best penalty for objective k, where a tiny one has to earn its place.
  [[nodiscard]] Choice choose(Index k) const {
    const auto values = objectives_.col(k);
    const auto standard_error = [&](const Choice& at) {
      return per_target_ ? curve_.standard_errors(at.place, k)
                         : curve_.joint_standard_errors()[at.place];
    };
    Choice best = lowest(values, 0);
    if (best.place < first_plain()) {
      // A direction of pure noise lowers a squared error by (χ² − 2)/n of itself, and so by 8/n
      // about once in 600 times. That is 6/√n standard errors. Other scores move by whole ones.
      const double error = standard_error(best);
      const double chance = space_.smooth ? error * std::min(6 / std::sqrt(space_.rows), 1.0)
                                          : std::max(error, 8 * std::abs(best.value) / space_.rows);
      const Choice plain = lowest(values, first_plain());
      if (plain.value <= best.value + chance) best = plain;
    }
    // So far under the spectrum every penalty gives least squares, and they differ only in name.
    if (curve_.alphas[best.place] < 1e-8 * space_.smallest_eigenvalue) {
      const double tie = best.value + 1e-3 * standard_error(best);
      for (Index l = best.place + 1; l < values.size() && values[l] <= tie; ++l)
        best = {l, 0, values[l]};
    }
    return best;
  }

  [[nodiscard]] Index last() const { return std::ssize(wanted_) - 1; }
  [[nodiscard]] double alpha(double point) const {
    return lowest_alpha_ * std::pow(10.0, point / per_decade);
  }

  void want(Index from, Index to, Index step = 1) {
    for (Index point = std::max<Index>(from, 0); point <= std::min(to, last()); ++point) {
      if (point % step == 0) wanted_[point] = true;
    }
  }

  [[nodiscard]] bool has_window(Index l) const {
    return l >= reach && l + reach < std::ssize(points_) &&
           points_[l + reach] - points_[l - reach] == 2 * reach;
  }

  /// Whether the interpolant may miss the promise near a point. Its error is about 1e-5 times the
  /// next difference, which is about as large as the window's highest ones.
  [[nodiscard]] bool is_rough(const Values& values, Index l) const {
    const Window terms = binomials().cwiseProduct(values.segment<window>(l - reach));
    // The 14th difference, and the sum of the two 13th, as either may pass through 0.
    const double size = std::abs(terms.sum()) + std::abs(terms.dot(Window::LinSpaced(-1, 1)));
    return 2e-5 * size > space_.tolerance * std::abs(values[l]);
  }

  static VectorXd interpolate(const Eigen::Ref<const MatrixXd>& values, Index l, double offset) {
    if (offset == 0) return values.row(l);
    return values.middleRows<window>(l - reach).transpose().lazyProduct(
        interpolation_weights(offset));
  }

  /// How far the curve might dip below a local minimum of its points: the larger rise beside it,
  /// which is eight times what a parabola through equally spaced points can.
  static double possible_dip(const Values& values, Index l) {
    const Index end = values.size() - 1;
    return std::max(values[std::max<Index>(l - 1, 0)], values[std::min(l + 1, end)]) - values[l];
  }

  /// Visits the local minima that might hide the lowest value, from position `first` up.
  template <class Visit>
  static void visit_minima(const Values& values, Index first, Visit visit) {
    const double lowest = values.tail(values.size() - first).minCoeff();
    for (Index l = first; l < values.size(); ++l) {
      const bool falls = l == first || values[l] < values[l - 1];
      const bool rises = l + 1 == values.size() || values[l] <= values[l + 1];
      if (falls && rises && values[l] - possible_dip(values, l) <= lowest) visit(l);
    }
  }

  void surround(const Values& values, Index l) {
    const Index point = points_[l];
    if (point == 0 || point == last() || has_window(l)) return;
    if (possible_dip(values, l) <= negligible * std::abs(values[l])) return;
    if (l == 0) {
      want(0, point, coarse_step);
    } else if (l + 1 == values.size()) {
      want(point, last(), coarse_step);
    } else {
      want(points_[l - 1] - reach + 1, points_[l + 1] + reach - 1);
    }
  }

  const SearchSpace& space_;
  bool per_target_;
  double lowest_alpha_;
  std::vector<bool> wanted_;
  std::vector<Index> points_;  // Those evaluated, rising, as in the curve.
  Curve curve_;
  MatrixXd objectives_;
};

}  // namespace

Optimum search(const Evaluator& evaluate, const SearchSpace& space, bool per_target) {
  Lattice lattice(space, per_target);
  while (lattice.extend(evaluate) && space.smooth) {
  }
  return lattice.optimum(evaluate);
}

Optimum best_point(Curve curve, bool per_target) {
  const Index targets = curve.scores.cols();
  Optimum best{.alphas = VectorXd(targets),
               .scores = VectorXd(targets),
               .standard_errors = VectorXd(targets)};
  Index place = 0;
  if (!per_target) curve.joint_scores().minCoeff(&place);
  for (Index k = 0; k < targets; ++k) {
    if (per_target) curve.scores.col(k).minCoeff(&place);
    best.alphas[k] = curve.alphas[place];
    best.scores[k] = curve.scores(place, k);
    best.standard_errors[k] = curve.standard_errors(place, k);
  }
  best.curve = std::move(curve);
  return best;
}

}  // namespace ridgeback::engine
