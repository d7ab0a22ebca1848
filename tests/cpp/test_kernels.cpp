// Each back end's operations against Eigen's plain loops, at sizes around every tile's edge.

#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "linalg/backend.hpp"

namespace {

using namespace ridgeback;
using namespace ridgeback::linalg;
using Eigen::MatrixXd;
using Eigen::VectorXd;

class Trial {
 public:
  explicit Trial(unsigned seed)
      : bits_(seed),
        backend_(make_backend(
            {.threads = 2,
             .device = std::getenv("RIDGEBACK_TEST_DEVICE") ? Device::cuda : Device::cpu},
            1e9)) {}

  const Backend* operator->() const { return backend_.get(); }
  Index below(Index end) { return static_cast<Index>(bits_() % end); }
  Index size() { return 1 + below(below(4) == 0 ? 700 : 30); }
  Scalar scalar() { return below(2) == 0 ? Scalar::float32 : Scalar::float64; }
  Order order() { return below(2) == 0 ? Order::row_major : Order::column_major; }

  /// Small whole numbers, on which every sum is exact.
  MatrixXd values(Index rows, Index cols) {
    return MatrixXd::NullaryExpr(rows, cols, [&] { return double(below(15) - 7); });
  }

  /// A copy in the back end's memory, inside a larger matrix.
  Array place(const MatrixXd& matrix, Scalar scalar = Scalar::float64,
              Order order = Order::column_major) {
    const Array all = backend_->matrix(matrix.rows() + 3, matrix.cols() + 2, scalar, order);
    Array part{all.block(1, 1, matrix.rows(), matrix.cols()), all.owner};
    backend_->copy(matrix, part);
    return part;
  }

 private:
  std::mt19937 bits_;
  std::shared_ptr<const Backend> backend_;
};

}  // namespace

TEST_SUITE("kernels") {
  TEST_CASE("products and Gram matrices are exact on whole numbers") {
    for (unsigned seed = 0; seed < 150; ++seed) {
      CAPTURE(seed);
      Trial trial(seed);
      const Index rows = trial.size(), depth = seed % 25 == 0 ? 2100 : trial.size(),
                  cols = 1 + trial.below(40);
      const Scalar scalar = trial.scalar();
      const MatrixXd a = trial.values(rows, depth), b = trial.values(depth, cols),
                     c = trial.values(rows, cols);
      const Array right = trial.place(b, scalar, trial.order());
      const Array result = trial.place(c, scalar, trial.order());
      const bool add = seed % 2 == 0;
      trial->multiply(trial.place(a, scalar, trial.order()), right, result, add);
      CHECK(trial->download(result) == double(add) * c + a * b);

      const MatrixXd start = trial.values(rows, rows);
      const Array gram = trial.place(start, scalar);
      trial->add_gram(trial.place(a.transpose(), scalar, trial.order()), -1, gram, {});
      CHECK(trial->download(gram) ==
            start - MatrixXd(MatrixXd(a * a.transpose()).triangularView<Eigen::Lower>()));
    }
  }

  TEST_CASE("transforms and moments hold between all orders and types") {
    for (unsigned seed = 0; seed < 200; ++seed) {
      CAPTURE(seed);
      Trial trial(seed);
      const Index rows = trial.size(), cols = trial.size();
      const MatrixXd x = trial.values(rows, cols), start = trial.values(rows, cols);
      const MatrixXd by_column = trial.values(cols, 3);
      const VectorXd by_row = trial.values(rows, 1).cwiseAbs();
      const Array source = trial.place(x, trial.scalar(), trial.order());
      const Array columns = trial.place(by_column), weights = trial.place(by_row);
      const auto column = [&](Index which, bool used) {
        return used ? doubles(columns.middle_cols(which, 1)) : nullptr;
      };
      const bool shift = (seed & 1) != 0, offset = (seed & 2) != 0, scale = (seed & 4) != 0,
                 weigh = (seed & 8) != 0;
      const VectorXd w = weigh ? by_row : VectorXd::Ones(rows);
      const auto centred = [&](bool with_offset) -> MatrixXd {
        const VectorXd centre =
            double(shift) * by_column.col(0) + double(with_offset) * by_column.col(1);
        return (x.rowwise() - centre.transpose()) *
               (scale ? VectorXd(by_column.col(2)) : VectorXd::Ones(cols)).asDiagonal();
      };

      const auto store = static_cast<Transform::Store>(seed / 16 % 3);
      const Array target = trial.place(start, trial.scalar(), trial.order());
      trial->transform(source,
                       {column(0, shift), column(1, offset), column(2, scale),
                        weigh ? doubles(weights) : nullptr, store},
                       target);
      MatrixXd expected = w.asDiagonal() * centred(offset);
      if (store == Transform::Store::add) expected += start;
      if (store == Transform::Store::square) expected = expected.cwiseAbs2();
      CHECK(trial->download(target) == expected);

      const Array sums = trial->zeros(cols, 3);
      trial->add_moments(source,
                         {column(0, shift), column(2, scale), weigh ? doubles(weights) : nullptr,
                          doubles(sums), doubles(sums) + cols, doubles(sums) + 2 * cols});
      const MatrixXd v = centred(false), found = trial->download(sums);
      CHECK(found.col(0) == v.transpose() * w);
      CHECK(found.col(1) == v.cwiseAbs2().transpose() * w);
      CHECK(found.col(2).transpose() ==
            (w.cwiseSign().asDiagonal() * v).cwiseAbs().colwise().maxCoeff());
    }
  }

  TEST_CASE("held-out errors are inflated and summed") {
    for (unsigned seed = 0; seed < 60; ++seed) {
      CAPTURE(seed);
      Trial trial(seed);
      const Index rows = trial.size(), targets = 1 + trial.below(3), penalties = 1 + trial.below(4);
      const Scalar scalar = trial.scalar();
      const MatrixXd y = trial.values(rows, targets),
                     corrections = trial.values(rows, penalties * targets);
      const MatrixXd shares = trial.values(rows, penalties).cwiseAbs() / 16;
      const VectorXd w = trial.values(rows, 1).cwiseAbs() / 4;
      const Array weights = trial.place(w), inflation = trial.place(shares, trial.scalar());
      const Eigen::ArrayXXd room = 1 - (shares.array() + 1.0 / 32).colwise() * w.array();
      CHECK(trial->inflate(inflation, {doubles(weights), 1, 1.0 / 32, 0.3}) == (room < 0.3).any());

      const Array sums = trial->zeros(3 * penalties, targets);
      const auto loss = static_cast<Loss>(seed % 3);
      trial->score({strided(trial.place(y, scalar)), strided(trial.place(corrections, scalar)),
                    strided(inflation), targets, doubles(weights), doubles(sums), loss});
      const MatrixXd found = trial->download(sums);
      for (Index column = 0; column < corrections.cols(); ++column) {
        const Index l = column / targets, k = column % targets;
        const Eigen::ArrayXd c = corrections.col(column);
        const Eigen::ArrayXd e =
            (room.col(l) < 0.3).select(0, (y.col(k).array() + c) / room.col(l));
        const Eigen::ArrayXd v = w.array() * (loss == Loss::products   ? c
                                              : loss == Loss::absolute ? e.abs().eval()
                                                                       : e.square().eval());
        const Eigen::Vector3d expected =
            loss == Loss::products
                ? Eigen::Vector3d(v.sum(), (v * y.col(k).array()).sum(), (v * c).sum())
                : Eigen::Vector3d(v.sum(), (v * w.array()).sum(), v.square().sum());
        for (Index which = 0; which < 3; ++which) {
          CHECK(found(3 * l + which, k) == doctest::Approx(expected[which]).epsilon(1e-5));
        }
      }
    }
  }

  TEST_CASE("double-double products keep what a double drops") {
    for (unsigned seed = 0; seed < 40; ++seed) {
      CAPTURE(seed);
      Trial trial(seed);
      const Index rows = trial.size(), depth = trial.size(), cols = 1 + trial.below(3);
      // (2⁶⁰a + small)·b − 2⁶⁰a·b, with the large part entering as a shift of every row.
      const MatrixXd small = trial.values(rows, depth), b = trial.values(depth, cols);
      const VectorXd large = 0x1p60 * trial.values(depth, 1);
      const Order order = trial.order();
      const Array high = trial.place(small), low = trial.place(small), shift = trial.place(large);
      trial->transform_extended({trial.place(small, trial.scalar(), trial.order()), {}},
                                {.shift = doubles(shift)}, {high, low});
      const Array sum = trial.place((large.transpose() * b).replicate(rows, 1)),
                  sum_low = trial.place(MatrixXd::Zero(rows, cols));
      trial->multiply_extended({trial.place(trial->download(high), Scalar::float64, order),
                                trial.place(trial->download(low), Scalar::float64, order)},
                               {trial.place(b), trial.place(0 * b)}, {sum, sum_low});
      CHECK(trial->download(sum) == small * b);
    }
  }

  TEST_CASE("factorisations reproduce their matrix") {
    for (const Index order : {1, 7, 64, 401, 533}) {
      CAPTURE(order);
      Trial trial(static_cast<unsigned>(order));
      const MatrixXd root = trial.values(order + 9, order),
                     right = trial.values(order, order % 2 == 0 ? 2 : 1311 - 2 * order);
      const MatrixXd matrix = root.transpose() * root;
      const MatrixXd lower = matrix.triangularView<Eigen::Lower>();
      const Array vectors = trial.place(lower), factor = trial.place(lower),
                  solution = trial.place(right);
      VectorXd values;
      REQUIRE(trial->eigensystem(vectors, values));
      const MatrixXd v = trial->download(vectors);
      CHECK(MatrixXd(v * values.asDiagonal() * v.transpose()).isApprox(matrix, 1e-13));
      CHECK(std::ranges::is_sorted(values));
      REQUIRE(trial->cholesky(factor));
      CHECK(trial->download(factor).isLowerTriangular(0));
      trial->cholesky_solve(factor, solution);
      CHECK(MatrixXd(matrix * trial->download(solution)).isApprox(right, 1e-9));
      const Array rough = trial.place(right, Scalar::float32);
      trial->cholesky_solve(trial.place(trial->download(factor), Scalar::float32), rough);
      CHECK(trial->download(rough).isApprox(trial->download(solution), 1e-3));
      CHECK_FALSE(trial->cholesky(trial.place(-lower)));
    }
  }
}
