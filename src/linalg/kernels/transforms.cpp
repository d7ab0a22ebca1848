// Shifts, scales and converts a matrix while copying it into any memory order.

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

using Store = Transform::Store;

template <Store How, class Target, class V>
inline void put(Target* place, V value) {
  constexpr int count = sizeof(V) / sizeof(double);
  if constexpr (How == Store::add) value += load<double, count>(place);
  if constexpr (How == Store::square) value *= value;
  if constexpr (How == Store::root) {
    for (int lane = 0; lane < count; ++lane) value[lane] = __builtin_sqrt(value[lane]);
  }
  store(place, value);
}

/// Which of a transform's vectors are present, if that is known when compiling.
enum Present : unsigned { shift = 1, offset = 2, column_scale = 4, row_scale = 8, unknown = 16 };

/// The source as lines along its shortest stride: rows if ByRows, else columns.
template <bool ByRows, unsigned Has, class Source>
struct Lines {
  const Source* data;
  Index line_stride;
  Index step;
  Transform how;

  /// N transformed entries from position `at` of a line. N > 1 needs a step of 1.
  template <int N>
  [[gnu::always_inline]] inline Vector<double, N> get(Index line, Index at) const {
    const auto has = [](Present which, const double* vector) {
      return Has == unknown ? vector != nullptr : (Has & which) != 0;
    };
    const auto entries = [&]<bool Along>(const double* vector) {
      if constexpr (Along) {
        return load<double, N>(vector + at);
      } else {
        return vector[line];
      }
    };
    auto value = load<double, N>(data + line * line_stride + (N == 1 ? at * step : at));
    if (has(shift, how.shift)) value -= entries.template operator()<ByRows>(how.shift);
    if (has(offset, how.offset)) value -= entries.template operator()<ByRows>(how.offset);
    if (has(column_scale, how.column_scale))
      value *= entries.template operator()<ByRows>(how.column_scale);
    if (has(row_scale, how.row_scale)) value *= entries.template operator()<!ByRows>(how.row_scale);
    return value;
  }
};

template <Store How, class Source, class Target>
void copy_lines(const Source source, Index lines, Index length, Target* target, Index line_stride,
                Index step) {
  Index line = 0;
  if (source.step == 1 && step == 1) {
    for (; line < lines; ++line) {
      in_vectors<lanes<double>>(length, [&]<int N>(Index at, Count<N>) {
        put<How>(target + line * line_stride + at, source.template get<N>(line, at));
      });
    }
  } else if (source.step == 1 && line_stride == 1) {
    // Transpose 4 × 4 tiles in registers.
    for (; line + 4 <= lines; line += 4) {
      in_vectors<4>(length, [&]<int N>(Index at, Count<N>) {
        const auto a = source.template get<N>(line, at);
        const auto b = source.template get<N>(line + 1, at);
        const auto c = source.template get<N>(line + 2, at);
        const auto d = source.template get<N>(line + 3, at);
        Target* place = target + line + at * step;
        if constexpr (N == 1) {
          put<How>(place, Vector<double, 4>{a[0], b[0], c[0], d[0]});
        } else {
          const auto ac_low = __builtin_shufflevector(a, c, 0, 1, 4, 5);
          const auto bd_low = __builtin_shufflevector(b, d, 0, 1, 4, 5);
          const auto ac_high = __builtin_shufflevector(a, c, 2, 3, 6, 7);
          const auto bd_high = __builtin_shufflevector(b, d, 2, 3, 6, 7);
          put<How>(place, __builtin_shufflevector(ac_low, bd_low, 0, 4, 2, 6));
          put<How>(place + step, __builtin_shufflevector(ac_low, bd_low, 1, 5, 3, 7));
          put<How>(place + 2 * step, __builtin_shufflevector(ac_high, bd_high, 0, 4, 2, 6));
          put<How>(place + 3 * step, __builtin_shufflevector(ac_high, bd_high, 1, 5, 3, 7));
        }
      });
    }
  }
  for (; line < lines; ++line) {
    for (Index at = 0; at < length; ++at) {
      put<How>(target + line * line_stride + at * step, source.template get<1>(line, at));
    }
  }
}

template <Store How, unsigned Has = unknown>
void transform_to(const Strided& from, const Transform& how, const Strided& to) {
  with_data(from, [&]<class Source>(Source* source) {
    with_data(to, [&](auto* target) {
      if (lies_by_rows(from)) {
        copy_lines<How>(Lines<true, Has, Source>{source, from.row_stride, from.col_stride, how},
                        from.rows, from.cols, target, to.row_stride, to.col_stride);
      } else {
        copy_lines<How>(Lines<false, Has, Source>{source, from.col_stride, from.row_stride, how},
                        from.cols, from.rows, target, to.col_stride, to.row_stride);
      }
    });
  });
}

}  // namespace

void add_transforms(Kernels& table) {
  table.transform = [](const Strided& source, const Transform& how, const Strided& target) {
    const unsigned has = (how.shift ? shift : 0U) | (how.offset ? offset : 0U) |
                         (how.column_scale ? column_scale : 0U) | (how.row_scale ? row_scale : 0U);
    constexpr unsigned trial = shift | column_scale, centring = trial | offset;
    switch (how.store) {
      case Store::value:
        // The forms that every row of the data passes through are compiled without branches.
        if (has == 0) return transform_to<Store::value, 0>(source, how, target);
        if (has == trial) return transform_to<Store::value, trial>(source, how, target);
        if (has == centring) return transform_to<Store::value, centring>(source, how, target);
        return transform_to<Store::value>(source, how, target);
      case Store::add:
        return transform_to<Store::add>(source, how, target);
      case Store::square:
        if (has == 0) return transform_to<Store::square, 0>(source, how, target);
        return transform_to<Store::square>(source, how, target);
      case Store::root:
        return transform_to<Store::root>(source, how, target);
    }
  };
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
