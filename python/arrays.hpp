#pragma once

// How arrays cross between Python and the engine. None is copied.

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "ridgeback/array.hpp"
#include "ridgeback/front_end.hpp"

namespace nanobind::detail {

/// Borrows a float or double array for the length of a call. A vector is one column, and None,
/// where the argument allows it, an empty view.
template <>
struct type_caster<ridgeback::MatrixView> {
  NB_TYPE_CASTER(ridgeback::MatrixView, const_name("numpy.ndarray"))
  ndarray<ro> array;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (source.is_none()) return true;
    if (!try_cast(exported(source), array, /*convert=*/false)) return false;
    if (array.device_type() != device::cpu::value && array.device_type() != device::cuda::value)
      return false;
    return (array.ndim() == 1 || array.ndim() == 2) && (view_as<double>() || view_as<float>());
  }

 private:
  /// Asks an array on a card for a capsule that is ready on the default stream, DLPack's number 1.
  static object exported(handle source) noexcept try {
    if (PyObject_CheckBuffer(source.ptr()) != 0 && !hasattr(source, "__cuda_array_interface__"))
      return borrow(source);
    if (cast<int>(source.attr("__dlpack_device__")()[0]) != device::cuda::value)
      return borrow(source);
    return source.attr("__dlpack__")(arg("stream") = 1);
  } catch (const std::exception&) {
    return none();
  }

  template <class T>
  bool view_as() {
    if (array.dtype() != nanobind::dtype<T>()) return false;
    const auto rows = static_cast<ridgeback::Index>(array.shape(0));
    const bool vector = array.ndim() == 1;
    value = {static_cast<const T*>(array.data()),
             rows,
             vector ? 1 : static_cast<ridgeback::Index>(array.shape(1)),
             array.stride(0),
             vector ? rows : array.stride(1),
             array.device_type() == device::cuda::value ? ridgeback::Device::cuda
                                                        : ridgeback::Device::cpu};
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
    const auto share = [&]<class Framework>(Framework /*tag*/, const capsule& owner, int device,
                                            int card) {
      const bool single = matrix.scalar == ridgeback::Scalar::float32;
      const ndarray<Framework> array(
          const_cast<void*>(matrix.data),
          {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.cols)}, owner,
          {matrix.row_stride, matrix.col_stride},
          single ? nanobind::dtype<float>() : nanobind::dtype<double>(), device, card);
      return make_caster<ndarray<Framework>>::from_cpp(array, rv_policy::reference, cleanup);
    };
    if (matrix.device == ridgeback::Device::cpu) {
      const capsule owner(new Owner(matrix.owner),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
      return share(numpy{}, owner, device::cpu::value, 0);
    }
    // The consumer may use any stream: the array is complete before it gets it, and is reused only
    // once the consumer's work has ended.
    const capsule owner(new Owner(matrix.owner), [](void* held) noexcept {
      ridgeback::linalg::wait_for_card();
      delete static_cast<Owner*>(held);
    });
    ridgeback::linalg::wait_for_card();
    return share(array_api{}, owner, device::cuda::value, ridgeback::linalg::card_holding(matrix));
  }
};

}  // namespace nanobind::detail
