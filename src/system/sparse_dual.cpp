#include "system/sparse_dual.hpp"

#include <cmath>

#include "system/split.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;
using Format = SparseView::Format;

/// The parts of A on the host.
struct Parts {
  explicit Parts(const System& system)
      : roots(Reader(system.rows).weights_on_host({0, system.order()}).cwiseSqrt()) {
    const Transform packing = system.x_packing.transform();
    const auto vector = [&](const double* values) -> ArrayXd {
      const Index size = system.length();
      return values != nullptr ? ArrayXd(ArrayXd::Map(values, size)) : ArrayXd::Zero(size);
    };
    scales = vector(packing.column_scale);
    centres = (vector(packing.shift) + vector(packing.offset)) * scales;
  }

  ArrayXd roots;    ///< ρ
  ArrayXd scales;   ///< D
  ArrayXd centres;  ///< Dc
};

bool reads_entries(const System& system) {
  return system.rows.sparse_entries && offers_split(system.rows) && system.covariates.span.empty();
}

}  // namespace

Columns measure_sparse(const Rows& rows, const data::Compressed& matrix, Format format,
                       bool centred) {
  // Two passes over the stored entries: for the means, then for the squares about them.
  const VectorXd shares = Reader(rows).weights_on_host({0, rows.rows}) / rows.total_weight;
  const auto each_entry = [&](auto visit) {
    for (Index line = 0; line < matrix.lines(); ++line) {
      matrix.for_each(line, [&](Index index, double value) {
        const double share = shares[format == Format::csr ? line : index];
        if (share > 0) visit(format == Format::csr ? index : line, share, value);
      });
    }
  };
  struct Location {
    double mean = 0, largest = 0, share = 0;
    Index count = 0;
  };
  std::vector<Location> located(rows.terms);
  each_entry([&](Index j, double share, double value) {
    Location& sums = located[j];
    sums = {sums.mean + share * value, std::max(sums.largest, std::abs(value)), sums.share + share,
            sums.count + 1};
  });
  struct Scatter {
    double centre, inverse_unit, drift = 0, squares = 0;
    void add(double share, double value) {
      const double deviation = (value - centre) * inverse_unit;
      drift += share * deviation;
      squares += share * deviation * deviation;
    }
  };
  std::vector<Scatter> scatter;
  scatter.reserve(rows.terms);
  for (const Location& sums : located) {
    scatter.push_back({sums.mean, sums.largest > 0 ? 1 / power_of_two(sums.largest) : 1});
    if (sums.count < rows.positive_rows) scatter.back().add(std::max(1 - sums.share, 0.0), 0);
  }
  each_entry([&](Index j, double share, double value) { scatter[j].add(share, value); });

  VectorXd shift(rows.terms), unit(rows.terms), drift(rows.terms), squares(rows.terms);
  for (Index j = 0; const Scatter& sums : scatter) {
    shift[j] = sums.centre;
    unit[j] = 1 / sums.inverse_unit;
    drift[j] = sums.drift;
    squares[j++] = sums.squares;
  }
  return Columns::from_moments(shift, unit, drift, (squares - drift.cwiseAbs2()).cwiseMax(0),
                               centred);
}

Array sparse_gram_of_rows(const System& system) {
  if (!reads_entries(system)) return {};
  const Backend& backend = system.backend();
  const auto by_rows = system.rows.source->sparse_terms(Format::csr);
  const auto by_terms = system.rows.source->sparse_terms(Format::csc);
  const Index order = system.order();
  double pairs = 0;
  for (Index j = 0; j < by_terms->lines(); ++j) pairs += std::pow(double(by_terms->entries(j)), 2);
  if (scattered_cost * pairs > std::pow(double(order), 2) * double(system.length())) return {};

  // Entry (i, k) is ρᵢρₖ(xᵢᵀxₖ + sᵢ + sₖ) with sᵢ = ‖c‖²/2 − xᵢᵀc, all in the terms' metric.
  const Parts parts(system);
  const double centre_squares = parts.centres.square().sum();
  ArrayXd shares = ArrayXd::Constant(order, centre_squares / 2);
  for (Index i = 0; i < order; ++i) {
    double squares = 0;
    by_rows->for_each(i, [&](Index j, double value) {
      squares += std::pow(value * parts.scales[j], 2);
      shares[i] -= value * parts.scales[j] * parts.centres[j];
    });
    if (!(4 * (squares + 2 * shares[i]) >= squares + centre_squares)) return {};
  }
  Array gram = backend.matrix(order, order);
  const Pass pass(backend, order, 32);
  std::vector<ArrayXd> sums(pass.workers(), ArrayXd(system.rows.rows));
  pass.run([&](Range some, int worker) {
    ArrayXd& products = sums[worker];
    for (Index k = some.first; k < some.first + some.size; ++k) {
      products.setZero();
      by_rows->for_each(k, [&](Index j, double value) {
        const double scale = parts.scales[j], scaled = value * scale;
        by_terms->for_each(j,
                           [&](Index i, double other) { products[i] += other * scale * scaled; });
      });
      auto column = ArrayXd::Map(doubles(gram.middle_cols(k, 1)), order);
      const auto below = Eigen::seq(k, order - 1);
      column.head(k).setZero();
      column(below) =
          (products(below) + (shares(below) + shares[k])) * parts.roots(below) * parts.roots[k];
    }
  });
  return gram;
}

Array sparse_terms_from_rows(const System& system, const MatrixView& z) {
  if (!reads_entries(system) ||
      (system.term_metric.array() > 0 && system.x.magnitude.array() > 8 * system.x.spread.array())
          .any()) {
    return {};
  }
  const Backend& backend = system.backend();
  const auto by_terms = system.rows.source->sparse_terms(Format::csc);
  const Parts parts(system);
  // By rows, and with the row that the intercept took as zeros.
  MatrixXd weighted = MatrixXd::Zero(z.cols, system.rows.rows);
  backend.transform(z, {.row_scale = parts.roots.data()},
                    MatrixView(weighted).middle_cols(0, z.rows).transposed());
  const VectorXd totals = weighted.rowwise().sum();
  Array theta = backend.matrix(system.length(), z.cols);
  Pass(backend, theta.rows, std::max<Index>(32768 / z.cols, 16)).run([&](Range terms, int) {
    MatrixXd products(z.cols, terms.size);
    by_terms->multiply(terms, weighted.data(), z.cols, products.data());
    for (Index k = 0; k < z.cols; ++k) {
      ArrayXd::Map(doubles(theta.block(terms.first, k, terms.size, 1)), terms.size) =
          products.row(k).transpose().array() * parts.scales.segment(terms.first, terms.size) -
          totals[k] * parts.centres.segment(terms.first, terms.size);
    }
  });
  return theta;
}

}  // namespace ridgeback::engine
