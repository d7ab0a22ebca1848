#include "linalg/cuda/card.hpp"

#include <map>

#include "linalg/cuda/kernels.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg::cuda {
namespace {

bool is_dense(const MatrixView& m) {
  return (m.rows == 1 || m.row_stride == 1) && (m.cols == 1 || m.col_stride == m.rows);
}

/// Whether one small cudaMemcpy does the job.
bool is_plain_copy(const MatrixView& a, const MatrixView& b) {
  constexpr Index small = Index{1} << 20;
  return a.scalar == b.scalar && a.rows * a.cols * size_of(a.scalar) <= small &&
         ((is_dense(a) && is_dense(b)) || (is_dense(a.transposed()) && is_dense(b.transposed())));
}

std::size_t bytes_of(const MatrixView& m) { return m.rows * m.cols * size_of(m.scalar); }

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError("CUDA failed: ", cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw DeviceError("cuBLAS failed: ", cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError("cuSOLVER failed with status ", status,
                    status == CUSOLVER_STATUS_ALLOC_FAILED ? ": the card is out of memory" : "");
}

Card& Card::current() {
  int device = 0;
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaSetDevice(device);
  if (status != cudaSuccess) {
    cudaGetLastError();
    throw DeviceError("the device cuda was asked for, but no card can be used (",
                      cudaGetErrorString(status),
                      "); it needs an NVIDIA GPU and its driver, or else use the device cpu");
  }
  static std::mutex guard;
  static auto& cards = *new std::map<int, Card*>;  // Never freed: CUDA may shut down first.
  const std::lock_guard lock(guard);
  Card*& card = cards[device];
  if (card == nullptr) card = new Card(device);
  return *card;
}

Card::Card(int device) {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  total_bytes_ = static_cast<Index>(total);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  check(cudaMemPoolCreate(&pool_, &properties));
  std::uint64_t kept = total / 8;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept));
  check(cudaStreamCreateWithFlags(&copies_, cudaStreamNonBlocking));
  check(cublasCreate(&blas));
  check(cusolverDnCreate(&solver));
}

std::shared_ptr<void> Card::allocate(Index bytes) const {
  void* memory = nullptr;
  const cudaError_t status =
      cudaMallocFromPoolAsync(&memory, std::max<Index>(bytes, 1), pool_, nullptr);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    throw DeviceError("the card is out of memory: the fit needs another ", bytes >> 20,
                      " MiB, and ", free >> 20, " of ", total >> 20,
                      " MiB are free; free some, fit fewer targets ",
                      "at a time or use the device cpu");
  }
  check(status);
  return {memory, [](void* owned) { cudaFreeAsync(owned, nullptr); }};
}

Card::Slot& Card::take_slot() {
  Slot& slot = ring_[next_slot_++ % ring_.size()];
  if (slot.pinned == nullptr) check(cudaMallocHost(&slot.pinned, slot_bytes));
  if (slot.on_card == nullptr) check(cudaMalloc(&slot.on_card, slot_bytes));
  for (cudaEvent_t* event : {&slot.copied, &slot.consumed}) {
    if (*event == nullptr) check(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
  }
  check(cudaEventSynchronize(slot.consumed));
  return slot;
}

template <class Move>
void Card::in_pieces(const MatrixView& source, const Output& target, const MatrixView& on_host,
                     Move move) {
  if (order_of(on_host) == Order::row_major && on_host.rows > 1) {
    return in_pieces(source.transposed(), target.transposed(), on_host.transposed(), move);
  }
  // The pieces keep the host's order, and travel in the narrower of the two types.
  const Scalar scalar = source.scalar == Scalar::float32 ? source.scalar : target.scalar;
  const Index cells = slot_bytes / size_of(scalar);
  const Index height = std::min(source.rows, cells), width = cells / height;
  for (Index col = 0; col < source.cols; col += width) {
    for (Index row = 0; row < source.rows; row += height) {
      const Index rows = std::min(height, source.rows - row),
                  cols = std::min(width, source.cols - col);
      Slot& slot = take_slot();
      MatrixView pinned(static_cast<const double*>(slot.pinned), rows, cols, 1, rows);
      pinned.scalar = scalar;
      MatrixView on_card = pinned;
      on_card.data = slot.on_card;
      move(source.block(row, col, rows, cols), target.block(row, col, rows, cols), pinned, on_card,
           slot);
    }
  }
}

void Card::upload(const Backend& host, const MatrixView& source, const Output& target) {
  if (is_plain_copy(source, target)) {
    // From pageable memory, the call has read its source by the time that it returns.
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, source.data));
    if (where.type == cudaMemoryTypeUnregistered) {
      return check(cudaMemcpyAsync(strided(target).data, source.data, bytes_of(source),
                                   cudaMemcpyHostToDevice));
    }
  }
  const std::lock_guard lock(mutex);
  in_pieces(source, target, source, [&](auto from, auto to, auto pinned, auto on_card, Slot& slot) {
    host.copy(from, pinned);
    check(cudaMemcpyAsync(slot.on_card, slot.pinned, bytes_of(pinned), cudaMemcpyHostToDevice,
                          copies_));
    check(cudaEventRecord(slot.copied, copies_));
    check(cudaStreamWaitEvent(nullptr, slot.copied));
    transform(strided(on_card), {}, strided(to));
    check(cudaEventRecord(slot.consumed));
  });
}

void Card::download(const Backend& host, const MatrixView& source, const Output& target) {
  if (is_plain_copy(source, target)) {
    return check(
        cudaMemcpy(strided(target).data, source.data, bytes_of(source), cudaMemcpyDeviceToHost));
  }
  const std::lock_guard lock(mutex);
  in_pieces(source, target, target, [&](auto from, auto to, auto pinned, auto on_card, Slot& slot) {
    transform(strided(from), {}, strided(on_card));
    check(cudaMemcpy(slot.pinned, slot.on_card, bytes_of(pinned), cudaMemcpyDeviceToHost));
    host.copy(pinned, to);
  });
}

}  // namespace ridgeback::linalg::cuda
