// What only C++ can reach: LAPACK failures, generated rows, and the public API's own results.

#include <doctest/doctest.h>

#include <ridgeback/ridgeback.hpp>

#include "linalg/lapack.hpp"
#include "solvers/direct/decomposition.hpp"
#include "threaded.hpp"

namespace {

using namespace ridgeback;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using test::normal;

/// A LAPACK routine that only reports failure, through its last argument. Like Fortran's, it is
/// called with pointers of any type.
template <class... Ignored>
[[gnu::no_sanitize("undefined")]] void fail(Ignored... /*arguments*/, int* info) {
  *info = 1;
}

template <std::size_t... Position>
void* failing(std::index_sequence<Position...> /*before_info*/) {
  void (*routine)(std::conditional_t<true, void*, decltype(Position)>..., int*) =
      fail<std::conditional_t<true, void*, decltype(Position)>...>;
  return reinterpret_cast<void*>(routine);
}

/// One block of rows, over and over.
class RepeatedRows final : public data::RowSource {
 public:
  RepeatedRows(const MatrixXd& x, const MatrixXd& y, Index repeats)
      : x_(x.replicate(2, 1)), y_(y.replicate(2, 1)), period_(x.rows()), repeats_(repeats) {}

  [[nodiscard]] Shape shape() const override { return {period_ * repeats_, x_.cols(), y_.cols()}; }
  linalg::Pair terms(data::Range rows, data::Range cols,
                     data::Buffers& /*buffers*/) const override {
    return {MatrixView(x_).block(rows.first % period_, cols.first, rows.size, cols.size), {}};
  }
  MatrixView targets(data::Range rows, data::Range cols,
                     data::Buffers& /*buffers*/) const override {
    return MatrixView(y_).block(rows.first % period_, cols.first, rows.size, cols.size);
  }
  MatrixView weights(data::Range /*rows*/, data::Buffers& /*buffers*/) const override { return {}; }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(
      std::vector<Index> /*rows*/) const override {
    return {};
  }
  [[nodiscard]] std::string name_term(Index /*row*/, Index /*term*/) const override { return {}; }
  [[nodiscard]] Index original_row(Index row) const override { return row; }

 private:
  MatrixXd x_, y_;
  Index period_, repeats_;
};

}  // namespace

TEST_CASE("when LAPACK reports failure, another route gives the same fit") {
  for (const auto& [rows, cols] : {std::pair(60, 12), std::pair(12, 60)}) {
    const MatrixXd x = normal(rows, cols, 1), y = x.rowwise().sum() + normal(rows, 1, 2);
    const Options options{.tuning = {.grid = Penalties::alpha({0.1, 1, 10})}};
    const Fit usual = fit({x, y}, options);
    const linalg::Library sound = linalg::library();
    linalg::library().dsyevd = failing(std::make_index_sequence<10>());
    const Fit by_svd = fit({x, y}, options);
    linalg::library().dgesdd = failing(std::make_index_sequence<13>());
    const Fit by_jacobi = fit({x, y}, options);
    linalg::library().dgejsv = failing(std::make_index_sequence<18>());
    CHECK_THROWS_WITH_AS((void)fit({x, y}, options), doctest::Contains("LAPACK failed"), Error);
    linalg::library() = sound;
    CHECK(by_svd.report.method == "svd");
    CHECK(by_jacobi.report.method == "jacobi");
    for (const Fit& other : {by_svd, by_jacobi}) {
      CHECK(
          other.model.coefficients.to_eigen().isApprox(usual.model.coefficients.to_eigen(), 1e-11));
      CHECK(other.selection->curve.scores.isApprox(usual.selection->curve.scores, 1e-10));
    }
  }
}

TEST_CASE("more than 2^31 cells give one block's fit at the same lambda") {
  const MatrixXd x = normal(1024, 64, 3), y = x.rowwise().sum() + normal(1024, 1, 4);
  const engine::Rows rows(linalg::make_backend({}, 1e12),
                          std::make_shared<RepeatedRows>(x, y, 32769));
  const Fit repeated =
      engine::Decomposition(rows, {}).fit(VectorXd::Constant(1, 0.3 * rows.total_weight));
  const Fit once = fit({x, y}, {.penalty = Penalties::lambda({0.3})});
  CHECK(repeated.rows == Index{1024} * 32769);
  CHECK(repeated.model.coefficients.to_eigen().isApprox(once.model.coefficients.to_eigen(), 1e-10));
  CHECK(repeated.model.intercepts[0] == doctest::Approx(once.model.intercepts[0]).epsilon(1e-10));
}

TEST_CASE("a path's spectrum is the decomposition that its header describes") {
  for (const auto& [rows, cols] : {std::pair(40, 6), std::pair(6, 40)}) {
    const MatrixXd x = 3 * normal(rows, cols, 5), y = 50 * normal(rows, 2, 6);
    const VectorXd w = 100 * normal(rows, 1, 7).cwiseAbs();
    const auto centred = [&](const MatrixXd& m) -> MatrixXd {
      return (w / w.sum()).cwiseSqrt().asDiagonal() * (m.rowwise() - w.transpose() * m / w.sum());
    };
    const Path path({x, y, w});
    const MatrixXd v = path.directions();
    const MatrixXd u = centred(x) * v * path.eigenvalues().cwiseSqrt().cwiseInverse().asDiagonal();
    CHECK(path.rank() == std::min(rows - 1, cols));
    CHECK(MatrixXd(u.transpose() * u).isIdentity(1e-11));
    CHECK(MatrixXd(v.transpose() * v).isIdentity(1e-11));
    CHECK(path.projections().isApprox(u.transpose() * centred(y), 1e-11));
    const VectorXd left = (centred(y) - u * path.projections()).colwise().squaredNorm();
    CHECK((path.least_squares_errors() - left).norm() < 1e-9);
  }
}

TEST_CASE("the same input and thread count give the same bits, and the input is untouched") {
  const MatrixXd x = normal(20000, 40, 8), y = x.rowwise().sum() + normal(20000, 1, 9);
  for (const int threads : {1, 2, 5}) {
    const Fit first = fit({x, y}, {.execution = {.threads = threads}});
    const Fit second = fit({x, y}, {.execution = {.threads = threads}});
    CHECK(first.report.threads == threads);
    CHECK(first.model.coefficients.to_eigen() == second.model.coefficients.to_eigen());
    CHECK(first.selection->curve.scores == second.selection->curve.scores);
  }
  CHECK(x == normal(20000, 40, 8));
}

TEST_CASE("the one-standard-error rule takes the largest penalty within reach of the best") {
  const MatrixXd x = normal(80, 20, 10), y = x.col(0) + normal(80, 1, 11);
  const Fit cautious =
      fit({x, y}, {.tuning = {.grid = Penalties::lambda({10, 3, 1, 0.3, 0.1, 0.03}),
                              .one_standard_error = true}});
  const Curve& curve = cautious.selection->curve;
  Index best = 0, first_within = 0;
  const double limit = curve.scores.col(0).minCoeff(&best);
  while (curve.scores(first_within) > limit + curve.standard_errors(best)) ++first_within;
  REQUIRE(first_within < best);
  CHECK(cautious.model.lambdas[0] == curve.lambdas[first_within]);
  CHECK(cautious.selection->best_lambdas[0] == curve.lambdas[best]);
}

TEST_CASE("factored coefficients serve inference, reports and classifiers like formed ones") {
  const MatrixXd x = normal(80, 900, 10), y = normal(80, 300, 11);
  const Penalties penalty = Penalties::alpha({5});
  const Path formed({x, y}), factored({x, y}, {.may_factor_coefficients = true});
  REQUIRE(factored.fit(penalty).factors.has_value());
  CHECK(infer(factored, penalty)[7].coefficients.isApprox(infer(formed, penalty)[7].coefficients,
                                                          1e-10));
  CHECK(diagnose(factored, {x, y}, factored.fit(penalty)).subtitle ==
        diagnose(formed, {x, y}, formed.fit(penalty)).subtitle);

  const MatrixXd labels = (y.array() > 0).cast<double>();
  const auto scores = [&](bool may_factor) {
    const Options options{.objective = {.may_factor_coefficients = may_factor}, .penalty = penalty};
    const Classes classes{.names = std::vector<std::string>(300, "label"), .multilabel = true};
    return fit_classifier({x, labels}, classes, options).classifier.model.predict(x).to_eigen();
  };
  CHECK(scores(true).isApprox(scores(false), 1e-10));
}

TEST_CASE("spectra that fall through the rank's threshold give ridge and least squares") {
  for (const auto& [rows, cols] : {std::pair(300, 90), std::pair(70, 400), std::pair(200, 400)}) {
    const MatrixXd bumps = MatrixXd::NullaryExpr(
        cols, cols, [&, size = std::min(rows, cols), count = cols](Index i, Index j) {
          return std::exp(-std::pow(double(i - j) * size / count / 6, 2));
        });
    const MatrixXd x = normal(rows, cols, 12).lazyProduct(bumps),
                   y = x.col(0) + normal(rows, 1, 13);
    const Fit tuned = fit({x, y}, {.tuning = {.grid = Penalties::alpha({1, 100})}});
    const MatrixXd centred = x.rowwise() - x.colwise().mean();
    const VectorXd theta = tuned.model.coefficients.to_eigen();
    const VectorXd slope =
        centred.transpose() * (y - centred * theta) - tuned.model.alphas[0] * theta;
    CHECK(slope.norm() < 1e-9 * theta.norm() * centred.norm());
    CHECK(!diagnose(Path({x, y}), {x, y}, tuned).sections.empty());

    // Least squares may drop the weakest directions, but fits no worse than ridge.
    const auto misfit = [&](const Fit& fitted) {
      return (fitted.model.predict(x).to_eigen() - y).norm();
    };
    CHECK(misfit(fit({x, y}, {.penalty = Penalties::alpha({0})})) < misfit(tuned));
  }
}
