// Double-double kernels, as plain loops that the compiler vectorises.

#include "linalg/extended.hpp"

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

double* high_part(const StridedPair& pair) { return static_cast<double*>(pair.high.data); }

/// The target is column-major.
template <class Source>
void transform(const Source* values, const StridedPair& source, const Transform how,
               const StridedPair& target) {
  const Strided from = source.high;
  for (Index j = 0; j < from.cols; ++j) {
    const double shift = how.shift ? how.shift[j] : 0;
    const double offset = how.offset ? how.offset[j] : 0;
    const double scale = how.column_scale ? how.column_scale[j] : 1;
    double* __restrict high = high_part(target) + j * target.high.col_stride;
    double* __restrict low = target.low + j * target.high.col_stride;
    for (Index i = 0; i < from.rows; ++i) {
      const Index at = i * from.row_stride + j * from.col_stride;
      high[i] = values[at];
      low[i] = source.low ? source.low[at] : 0;
    }
    for (Index i = 0; i < from.rows; ++i) {
      const Extended value = centre_and_scale({high[i], low[i]}, shift, offset, scale,
                                              how.row_scale ? how.row_scale[i] : 1);
      high[i] = value.high;
      low[i] = value.low;
    }
  }
}

void add_multiple(Index size, const double* __restrict a_high, const double* __restrict a_low,
                  Extended factor, double* __restrict high, double* __restrict low) {
  for (Index i = 0; i < size; ++i) {
    const Extended sum = Extended{high[i], low[i]} + Extended{a_high[i], a_low[i]} * factor;
    high[i] = sum.high;
    low[i] = sum.low;
  }
}

Extended inner_product(Index size, const double* a_high, const double* a_low, const double* b_high,
                       const double* b_low) {
  constexpr int width = 2 * lanes<double>;
  double high[width] = {};
  double low[width] = {};
  const auto term = [&](Index i) {
    return Extended{a_high[i], a_low[i]} * Extended{b_high[i], b_low[i]};
  };
  Index i = 0;
  for (; i + width <= size; i += width) {
#pragma GCC unroll 1
    for (int lane = 0; lane < width; ++lane) {
      const Extended sum = Extended{high[lane], low[lane]} + term(i + lane);
      high[lane] = sum.high;
      low[lane] = sum.low;
    }
  }
  Extended sum;
  for (; i < size; ++i) sum = sum + term(i);
  for (int lane = 0; lane < width; ++lane) sum = sum + Extended{high[lane], low[lane]};
  return sum;
}

void product(const StridedPair& a, const StridedPair& b, const StridedPair& c) {
  const Index rows = a.high.rows;
  const Index depth = a.high.cols;
  for (Index j = 0; j < c.high.cols; ++j) {
    const double* b_high = high_part(b) + j * b.high.col_stride;
    const double* b_low = b.low + j * b.high.col_stride;
    double* high = high_part(c) + j * c.high.col_stride;
    double* low = c.low + j * c.high.col_stride;
    if (a.high.row_stride == 1) {
      for (Index k = 0; k < depth; ++k) {
        const Index at = k * a.high.col_stride;
        add_multiple(rows, high_part(a) + at, a.low + at, {b_high[k], b_low[k]}, high, low);
      }
    }
    for (Index i = 0; i < rows; ++i) {
      Extended sum{high[i], low[i]};
      if (a.high.row_stride != 1) {
        const Index at = i * a.high.row_stride;
        sum = sum + inner_product(depth, high_part(a) + at, a.low + at, b_high, b_low);
      }
      sum = normalised(sum);
      high[i] = sum.high;
      low[i] = sum.low;
    }
  }
}

}  // namespace

void add_extended(Kernels& table) {
  table.transform_extended = [](const StridedPair& source, const Transform& how,
                                const StridedPair& target) {
    with_data(source.high, [&](auto* values) { transform(values, source, how, target); });
  };
  table.product_extended = product;
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
