#include "linalg/backend.hpp"

#include <algorithm>

#include "linalg/cpu_backend.hpp"
#include "linalg/cuda/cuda_backend.hpp"
#include "linalg/threads.hpp"

namespace ridgeback {

Eigen::MatrixXd MatrixView::to_eigen() const {
  return linalg::plain_backend(device).download(*this);
}

Array Array::copy_of(const MatrixView& view, Device device) {
  Array copy = linalg::plain_backend(device).matrix(view.rows, view.cols, view.scalar);
  linalg::plain_backend(device == Device::cuda ? device : view.device).copy(view, copy);
  return copy;
}

namespace linalg {
namespace {

MatrixView lay_out(const void* memory, Device device, Index rows, Index cols, Scalar scalar,
                   Order order, Index line_stride) {
  const bool by_rows = order == Order::row_major;
  MatrixView view(static_cast<const double*>(memory), rows, cols, by_rows ? line_stride : 1,
                  by_rows ? 1 : line_stride, device);
  view.scalar = scalar;
  return view;
}

}  // namespace

std::shared_ptr<const Backend> make_backend(const Execution& execution, double work) {
  if (execution.device == Device::cuda) return make_cuda_backend(execution);
  constexpr double worth_threads = 2e6;
  const bool small = work < worth_threads && execution.threads >= 0;
  return make_cpu_backend(small ? 1 : thread_count(execution), execution);
}

const Backend& plain_backend(Device device) {
  if (device == Device::cuda) {
    static const auto cuda = make_cuda_backend({});
    return *cuda;
  }
  static const auto cpu = make_cpu_backend(1, {});
  return *cpu;
}

Array Backend::matrix(Index rows, Index cols, Scalar scalar, Order order) const {
  auto memory = allocate(rows * cols * size_of(scalar));
  const Index line = std::max<Index>(1, order == Order::row_major ? cols : rows);
  const MatrixView view = lay_out(memory.get(), device(), rows, cols, scalar, order, line);
  return {view, std::move(memory)};
}

Array Backend::zeros(Index rows, Index cols, Scalar scalar) const {
  Array result = matrix(rows, cols, scalar);
  set_zero(result);
  return result;
}

Array Backend::clone(const MatrixView& source, Scalar scalar) const {
  Array result = matrix(source.rows, source.cols, scalar);
  copy(source, result);
  return result;
}

Eigen::MatrixXd Backend::download(const MatrixView& source) const {
  Eigen::MatrixXd result(source.rows, source.cols);
  copy(source, result);
  return result;
}

Array Backend::product(const MatrixView& a, const MatrixView& b) const {
  Array result = matrix(a.rows, b.cols, a.scalar);
  multiply(a, b, result, false);
  return result;
}

MatrixView Scratch::dense(const Backend& backend, Index rows, Index cols, Scalar scalar) {
  const Index bytes = rows * cols * size_of(scalar);
  if (bytes > bytes_ || !memory_) {
    memory_.reset();
    memory_ = backend.allocate(bytes);
    bytes_ = bytes;
  }
  return lay_out(memory_.get(), backend.device(), rows, cols, scalar, Order::column_major, rows);
}

MatrixView Scratch::get(const Backend& backend, Index rows, Index cols, Scalar scalar,
                        Order order) {
  if (order == Order::row_major) return get(backend, cols, rows, scalar).transposed();
  const Index per_line = 64 / size_of(scalar);
  const Index padded = (((rows + per_line - 1) / per_line) | 1) * per_line;
  return dense(backend, padded, cols, scalar).middle_rows(0, rows);
}

MatrixView Scratch::fetch(const Backend& backend, const MatrixView& view) {
  if (view.device == backend.device() || view.empty()) return view;
  const MatrixView here = order_of(view) == Order::row_major
                              ? dense(backend, view.cols, view.rows, view.scalar).transposed()
                              : dense(backend, view.rows, view.cols, view.scalar);
  (view.device == Device::cpu ? backend : plain_backend(view.device)).copy(view, here);
  return here;
}

Pass::Pass(const Backend& backend, Index size, Index block, int most_workers)
    : backend_(backend), size_(size), block_(std::max<Index>(block, 1)) {
  const Index blocks = (size + block_ - 1) / block_;
  workers_ = static_cast<int>(std::clamp<Index>(blocks, 1, most_workers));
  if (workers_ > 1 && blocks < 32 * workers_) {
    // Few blocks: even them out, so that every worker has as many rows.
    const Index even = (blocks + workers_ - 1) / workers_ * workers_;
    block_ = std::min(block_, ((size + even - 1) / even + 7) / 8 * 8);
  }
}

void Pass::run(const std::function<void(Range, int)>& body) const {
  const bool is_outermost = !is_worker();
  backend_.for_each((size_ + block_ - 1) / block_, workers_, [&](Index task, int worker) {
    body({task * block_, std::min(block_, size_ - task * block_)}, worker);
    if (worker > 0 || !is_outermost) return;
    const Index done = std::min(size_, (task + 1) * block_ * workers_);
    backend_.report({.done = done, .share = double(done) / double(size_)});
  });
}

}  // namespace linalg
}  // namespace ridgeback
