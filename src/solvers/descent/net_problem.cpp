#include "solvers/descent/net_problem.hpp"

namespace ridgeback::engine {

NetPenalty PathRequest::penalty(const Scaling& scaling, Index point) const {
  const auto [l1, l2] = strengths[point];
  return {(l1 * scaling.y.inverse_spreads[target] * scaling.factors * scaling.penalty_scales)
              .min(1e200),
          scaling.ridge_diagonal(l2), positive};
}

VectorXd PathRequest::scaled_start(const Scaling& scaling) const {
  if (start.size() == 0) return VectorXd::Zero(scaling.penalty_scales.size());
  return scaling.from_user(positive ? start.cwiseMax(0) : start, target);
}

VectorXd PathRequest::predict(Index point, const VectorXd& earlier, const VectorXd& last) const {
  if (point < 2) return last;
  const auto drop = [&](Index to) { return strengths[to - 1].l1 - strengths[to].l1; };
  if (!(drop(point) < 2 * drop(point - 1))) return last;
  const VectorXd ahead = last + drop(point) / drop(point - 1) * (last - earlier);
  return (ahead.array() * last.array() > 0).select(ahead, 0);
}

PathPoint::PathPoint(const Descended& how, const VectorXd& u) : Descended(how) {
  for (Index j = 0; j < u.size(); ++j) {
    if (u[j] != 0) support.push_back(j);
  }
  values = u(support);
}

VectorXd PathPoint::dense(Index terms) const {
  VectorXd u = VectorXd::Zero(terms);
  u(support) = values;
  return u;
}

}  // namespace ridgeback::engine
