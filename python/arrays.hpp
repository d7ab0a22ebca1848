#pragma once

// How arrays cross between Python and the engine. None is copied.

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "ridgeback/array.hpp"

namespace nanobind::detail {

/// Borrows a float or double array for the length of a call. A vector is one column, and None,
/// where the argument allows it, an empty view.
template <>
struct type_caster<ridgeback::MatrixView> {
  NB_TYPE_CASTER(ridgeback::MatrixView, const_name("numpy.ndarray"))
  ndarray<ro, device::cpu> array;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (source.is_none()) return true;
    if (!try_cast(source, array, /*convert=*/false)) return false;
    return (array.ndim() == 1 || array.ndim() == 2) && (view_as<double>() || view_as<float>());
  }

 private:
  template <class T>
  bool view_as() {
    if (array.dtype() != nanobind::dtype<T>()) return false;
    const auto rows = static_cast<ridgeback::Index>(array.shape(0));
    const bool vector = array.ndim() == 1;
    value = {static_cast<const T*>(array.data()), rows,
             vector ? 1 : static_cast<ridgeback::Index>(array.shape(1)), array.stride(0),
             vector ? rows : array.stride(1)};
    return true;
  }
};

/// Shares an array's memory, in either direction, for as long as one side holds it.
template <>
struct type_caster<ridgeback::Array> {
  NB_TYPE_CASTER(ridgeback::Array, const_name("numpy.ndarray"))

  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
    make_caster<ridgeback::MatrixView> view;
    if (!view.from_python(source, flags, cleanup)) return false;
    value = {view.value, std::make_shared<decltype(view.array)>(std::move(view.array))};
    return true;
  }

  static handle from_cpp(const ridgeback::Array& matrix, rv_policy /*policy*/,
                         cleanup_list* cleanup) {
    using Owner = std::shared_ptr<void>;
    const capsule owner(new Owner(matrix.owner),
                        [](void* held) noexcept { delete static_cast<Owner*>(held); });
    const bool single = matrix.scalar == ridgeback::Scalar::float32;
    const ndarray<numpy> array(const_cast<void*>(matrix.data),
                               {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.cols)},
                               owner, {matrix.row_stride, matrix.col_stride},
                               single ? nanobind::dtype<float>() : nanobind::dtype<double>());
    return make_caster<ndarray<numpy>>::from_cpp(array, rv_policy::reference, cleanup);
  }
};

}  // namespace nanobind::detail
