#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <array>
#include <mutex>

#include "linalg/backend.hpp"

namespace ridgeback::linalg::cuda {

/// Each throws DeviceError for a failure.
void check(cudaError_t status);
void check(cublasStatus_t status);
void check(cusolverStatus_t status);

/// What lives as long as the process, for the calling thread's current CUDA device: creating the
/// libraries' handles and pinning memory take longer than most fits.
class Card {
 public:
  /// Throws DeviceError if there is no usable device.
  static Card& current();

  /// Ordered on the default stream, from a pool that keeps a little for the next fit.
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) const;
  [[nodiscard]] Index total_bytes() const { return total_bytes_; }

  /// Copies between the host and the card, in any order and scalar type, through a ring of pinned
  /// buffers. `host` does the host's share. An upload returns while the card is still busy, and
  /// runs beside the kernels that were queued before it.
  void upload(const Backend& host, const MatrixView& source, const Output& target);
  void download(const Backend& host, const MatrixView& source, const Output& target);

  /// Held while the handles or the ring are in use.
  std::mutex mutex;
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;

 private:
  explicit Card(int device);

  struct Slot {
    void* pinned = nullptr;
    void* on_card = nullptr;
    cudaEvent_t copied = nullptr;
    cudaEvent_t consumed = nullptr;
  };
  static constexpr Index slot_bytes = Index{32} << 20;
  /// The next slot, once its last use has ended.
  Slot& take_slot();
  /// Calls move(source part, target part, slot's view on the host, the same on the card, slot).
  template <class Move>
  void in_pieces(const MatrixView& source, const Output& target, const MatrixView& on_host,
                 Move move);

  cudaMemPool_t pool_ = nullptr;
  cudaStream_t copies_ = nullptr;
  Index total_bytes_ = 0;
  std::array<Slot, 8> ring_;
  std::size_t next_slot_ = 0;
};

}  // namespace ridgeback::linalg::cuda
