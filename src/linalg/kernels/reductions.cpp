// Column moments and the sums of held-out errors.

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

template <class V>
inline V larger(V a, V b) {
  return a > b ? a : b;
}

/// The running moments of N lanes.
template <int N>
struct Running {
  using V = Vector<double, N>;
  V sum = {};
  V square = {};
  V largest = {};

  void add(V value) {
    sum += value;
    square += value * value;
    largest = larger(larger(value, -value), largest);
  }
  void add(V value, V weight) {
    const V weighted = value * weight;
    sum += weighted;
    square += weighted * value;
    largest = larger(weight != 0 ? larger(value, -value) : V{}, largest);
  }
  void add_lanes_to(const Moments& how, Index col) const {
    how.sums[col] += total<double, N>(sum);
    how.squares[col] += total<double, N>(square);
    for (int lane = 0; lane < N; ++lane) how.largest[col] = larger(largest[lane], how.largest[col]);
  }
};

template <class T>
void moments_down_columns(const T* data, const Strided& source, const Moments& how) {
  constexpr int width = lanes<double>;
  for (Index j = 0; j < source.cols; ++j) {
    const T* column = data + j * source.col_stride;
    const double shift = how.shift ? how.shift[j] : 0;
    const double scale = how.scale ? how.scale[j] : 1;
    const auto add = [&]<int N>(Running<N>& running, const T* place, Index i) {
      const auto value = (load<double, N>(place) - shift) * scale;
      how.weights ? running.add(value, load<double, N>(how.weights + i)) : running.add(value);
    };
    Running<width> even, odd;
    Running<1> rest;
    Index i = 0;
    for (; source.row_stride == 1 && i + 2 * width <= source.rows; i += 2 * width) {
      add(even, column + i, i);
      add(odd, column + i + width, i + width);
    }
    for (; i < source.rows; ++i) add(rest, column + i * source.row_stride, i);
    even.add_lanes_to(how, j);
    odd.add_lanes_to(how, j);
    rest.add_lanes_to(how, j);
  }
}

template <class T>
void moments_along_rows(const T* data, const Strided& source, const Moments how) {
  constexpr Index group = 8;  // Rows summed in registers; few enough streams to be prefetched.
  for (Index first = 0; first < source.rows; first += group) {
    const Index end = lesser(first + group, source.rows);
    in_vectors<lanes<double>>(source.cols, [&]<int N>(Index j, Count<N>) {
      using V = Vector<double, N>;
      const V shift = how.shift ? load<double, N>(how.shift + j) : V{};
      const V scale = how.scale ? load<double, N>(how.scale + j) : V{} + 1;
      Running<N> running{{}, {}, load<double, N>(how.largest + j)};
      for (Index i = first; i < end; ++i) {
        const V value = (load<double, N>(data + i * source.row_stride + j) - shift) * scale;
        how.weights ? running.add(value, V{} + how.weights[i]) : running.add(value);
      }
      store(how.sums + j, load<double, N>(how.sums + j) + running.sum);
      store(how.squares + j, load<double, N>(how.squares + j) + running.square);
      store(how.largest + j, running.largest);
    });
  }
}

template <class T>
bool inflate(T* data, const Strided& shares, const Inflation how) {
  const T base = how.base;
  const T intercept = how.intercept_share;
  const T floor = how.floor;
  Vector<T> flagged = {};
  for (Index l = 0; l < shares.cols; ++l) {
    T* column = data + l * shares.col_stride;
    in_vectors<lanes<T>>(shares.rows, [&]<int N>(Index i, Count<N>) {
      auto used = load<T, N>(column + i) + intercept;
      if (how.weights) used *= load<T, N>(how.weights + i);
      const auto slack = base - used;
      const auto result = slack < floor ? Vector<T, N>{} - 1 : (used + (1 - base)) / slack;
      store(column + i, result);
      if constexpr (N == 1) {
        flagged[0] = larger(-result[0], flagged[0]);
      } else {
        flagged = larger(-result, flagged);
      }
    });
  }
  for (int lane = 0; lane < lanes<T>; ++lane) {
    if (flagged[lane] == 1) return true;
  }
  return false;
}

template <class T, int N>
struct LossSums {
  Vector<T, N> loss = {};
  Vector<T, N> weighted = {};
  Vector<T, N> squared = {};

  void add_to(double* sums, bool second_differs) const {
    sums[0] += total<T, N>(loss);
    sums[1] += total<T, N>(second_differs ? weighted : loss);
    sums[2] += total<T, N>(squared);
  }
};

template <Loss Kind, class T, class Share>
void score(T* corrections, const Share* inflation, const Scoring block) {
  const Index penalties = block.corrections.cols / block.targets;
  for (Index l = 0; l < penalties; ++l) {
    const Share* raise = inflation ? inflation + l * block.inflation.col_stride : nullptr;
    for (Index k = 0; k < block.targets; ++k) {
      T* column = corrections + (l * block.targets + k) * block.corrections.col_stride;
      const T* y = block.y.data ? static_cast<T*>(block.y.data) + k * block.y.col_stride : nullptr;
      const auto add = [&]<int N>(LossSums<T, N>& sums, Index i) {
        auto error = load<T, N>(column + i);
        if constexpr (Kind == Loss::products) {
          const auto weighted = block.weights ? error * load<T, N>(block.weights + i) : error;
          sums.loss += weighted;
          sums.weighted += weighted * load<T, N>(y + i);
          sums.squared += weighted * error;
          return;
        }
        if (y) error += load<T, N>(y + i);
        if (raise) error += error * load<T, N>(raise + i);
        if (block.keep_errors) store(column + i, error);
        auto loss = Kind == Loss::absolute ? larger(error, -error) : error * error;
        if (block.weights) {
          const auto weight = load<T, N>(block.weights + i);
          loss *= weight;
          sums.weighted += loss * weight;
        }
        sums.loss += loss;
        sums.squared += loss * loss;
      };
      LossSums<T, lanes<T>> even, odd;
      LossSums<T, 1> rest;
      Index i = 0;
      for (; i + 2 * lanes<T> <= block.corrections.rows; i += 2 * lanes<T>) {
        add(even, i);
        add(odd, i + lanes<T>);
      }
      double* sums = block.sums + 3 * (k * penalties + l);
      even = {even.loss + odd.loss, even.weighted + odd.weighted, even.squared + odd.squared};
      even.add_to(sums, block.weights || Kind == Loss::products);
      if (i == block.corrections.rows) continue;
      for (; i < block.corrections.rows; ++i) add(rest, i);
      rest.add_to(sums, block.weights || Kind == Loss::products);
    }
  }
}

}  // namespace

void add_reductions(Kernels& table) {
  table.moments = [](const Strided& source, const Moments& how) {
    with_data(source, [&](auto* data) {
      if (source.col_stride == 1 && lies_by_rows(source)) {
        moments_along_rows(data, source, how);
      } else {
        moments_down_columns(data, source, how);
      }
    });
  };
  table.inflate = [](const Strided& shares, const Inflation& how) {
    return with_data(shares, [&](auto* data) { return inflate(data, shares, how); });
  };
  table.score = [](const Scoring& block) {
    with_data(block.corrections, [&](auto* corrections) {
      with_data(block.inflation, [&](auto* inflation) {
        if (block.loss == Loss::squared) return score<Loss::squared>(corrections, inflation, block);
        if (block.loss == Loss::absolute)
          return score<Loss::absolute>(corrections, inflation, block);
        score<Loss::products>(corrections, inflation, block);
      });
    });
  };
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
