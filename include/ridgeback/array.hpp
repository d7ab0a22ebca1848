#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstddef>
#include <memory>

namespace ridgeback {

using Index = Eigen::Index;

enum class Scalar { float32, float64 };
enum class Device { cpu, cuda };

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T>
inline constexpr Scalar scalar_of = std::same_as<T, float> ? Scalar::float32 : Scalar::float64;

constexpr Index size_of(Scalar scalar) { return scalar == Scalar::float32 ? 4 : 8; }

/// A borrowed float or double matrix in any memory order. Strides count elements.
struct MatrixView {
  const void* data = nullptr;
  Scalar scalar = Scalar::float64;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;  ///< From entry (i, j) to (i + 1, j).
  Index col_stride = 0;  ///< From entry (i, j) to (i, j + 1).
  Device device = Device::cpu;

  MatrixView() = default;

  template <Real T>
  MatrixView(const T* first, Index rows, Index cols, Index row_stride, Index col_stride,
             Device device = Device::cpu)
      : data(first),
        scalar(scalar_of<T>),
        rows(rows),
        cols(cols),
        row_stride(row_stride),
        col_stride(col_stride),
        device(device) {}

  /// Views an Eigen matrix, vector, map or block, which must outlive the view.
  template <class Dense>
    requires(Real<typename Dense::Scalar> && (Dense::Flags & Eigen::DirectAccessBit) != 0)
  MatrixView(const Dense& m)
      : MatrixView(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride()) {}

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] MatrixView block(Index row, Index col, Index height, Index width) const {
    MatrixView part = *this;
    part.data = static_cast<const std::byte*>(data) +
                (row * row_stride + col * col_stride) * size_of(scalar);
    part.rows = height;
    part.cols = width;
    return part;
  }
  [[nodiscard]] MatrixView middle_rows(Index row, Index height) const {
    return block(row, 0, height, cols);
  }
  [[nodiscard]] MatrixView middle_cols(Index col, Index width) const {
    return block(0, col, rows, width);
  }
  [[nodiscard]] MatrixView transposed() const {
    MatrixView flipped = *this;
    std::swap(flipped.rows, flipped.cols);
    std::swap(flipped.row_stride, flipped.col_stride);
    return flipped;
  }

  /// A copy in the host's memory, in double.
  [[nodiscard]] Eigen::MatrixXd to_eigen() const;
};

/// A view that keeps its memory alive. Copies share that memory.
struct Array : MatrixView {
  std::shared_ptr<void> owner;

  Array() = default;
  Array(const MatrixView& view, std::shared_ptr<void> owner)
      : MatrixView(view), owner(std::move(owner)) {}

  /// A column-major copy in the device's memory, in the same scalar type.
  [[nodiscard]] static Array copy_of(const MatrixView& view, Device device = Device::cpu);
};

}  // namespace ridgeback
