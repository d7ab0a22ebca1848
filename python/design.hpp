#pragma once

// How X crosses from Python: as an array, or as SciPy's CSR or CSC matrix. Neither is copied.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "ridgeback/design.hpp"

namespace nanobind::detail {

template <>
struct type_caster<ridgeback::Design> {
  NB_TYPE_CASTER(ridgeback::Design, const_name("numpy.ndarray | scipy.sparse.csr_array"))
  make_caster<ridgeback::MatrixView> values;

  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
    if (!hasattr(source, "indptr")) {
      if (!values.from_python(source, flags, cleanup)) return view_narrow(values.array);
      value = values.value;
      return true;
    }
    using Format = ridgeback::SparseView::Format;
    ridgeback::SparseView view;
    std::pair<ridgeback::Index, ridgeback::Index> shape;
    std::string format;
    const auto part = [&](const char* name) { return getattr(source, name, none()); };
    if (!try_cast(part("shape"), shape) || !try_cast(part("format"), format) ||
        (format != "csr" && format != "csc") || !view_indices(part("indptr"), view.starts) ||
        !view_indices(part("indices"), view.indices) ||
        !values.from_python(part("data"), flags, cleanup)) {
      return false;
    }
    view.format = format == "csr" ? Format::csr : Format::csc;
    std::tie(view.rows, view.cols) = shape;
    view.values = values.value;
    value = view;
    return true;
  }

 private:
  bool view_narrow(const ndarray<ro>& array) {
    using enum ridgeback::NarrowView::Type;
    if (!array.is_valid() || array.ndim() != 2 || array.device_type() != device::cpu::value)
      return false;
    constexpr dlpack::dtype half{static_cast<uint8_t>(dlpack::dtype_code::Float), 16, 1};
    for (const auto& [known, type] :
         {std::pair(dtype<std::int8_t>(), int8), std::pair(dtype<bool>(), int8),
          std::pair(dtype<std::uint8_t>(), uint8), std::pair(dtype<std::int16_t>(), int16),
          std::pair(half, float16)}) {
      if (array.dtype() != known) continue;
      value = ridgeback::NarrowView{array.data(),         type,
                                    array.shape_ptr()[0], array.shape_ptr()[1],
                                    array.stride(0),      array.stride(1)};
      return true;
    }
    return false;
  }

  template <class T>
  static bool view_as(handle source, ridgeback::IndexView& view) {
    ndarray<const T, ndim<1>, c_contig, device::cpu> array;
    if (!try_cast(source, array, /*convert=*/false)) return false;
    view = {array.data(), static_cast<ridgeback::Index>(array.size())};
    return true;
  }
  static bool view_indices(handle source, ridgeback::IndexView& view) {
    return view_as<std::int32_t>(source, view) || view_as<std::int64_t>(source, view);
  }
};

}  // namespace nanobind::detail
