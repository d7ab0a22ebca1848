#pragma once

#include "linalg/backend.hpp"

namespace ridgeback::data {

/// Uninitialised numbers of at most eight bytes, on the host.
template <class T>
T* buffer_in(linalg::Scratch& scratch, Index count) {
  const MatrixView buffer =
      scratch.dense(linalg::plain_backend(Device::cpu), count, 1, Scalar::float64);
  return static_cast<T*>(const_cast<void*>(buffer.data));
}

}  // namespace ridgeback::data
