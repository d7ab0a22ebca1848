#include "linalg/cuda/cuda_backend.hpp"

#include <algorithm>
#include <cstdlib>

#include "linalg/blas.hpp"
#include "linalg/cpu_backend.hpp"
#include "linalg/cuda/card.hpp"
#include "linalg/cuda/kernels.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {
namespace {

using cuda::Card;
using cuda::check;

cudaDataType type_of(const MatrixView& m) {
  return m.scalar == Scalar::float32 ? CUDA_R_32F : CUDA_R_64F;
}

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

/// Launching reports nothing itself.
void launched() { check(cudaGetLastError()); }

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const Execution& execution)
      : card_(Card::current()),
        host_(make_cpu_backend(thread_count(execution), {})),
        interrupted_(execution.interrupted) {}

  [[nodiscard]] Device device() const override { return Device::cuda; }
  [[nodiscard]] int workers() const override { return 1; }
  [[nodiscard]] int host_threads() const override { return host_->workers(); }
  /// Data-centre cards multiply doubles as fast, on their tensor cores.
  [[nodiscard]] bool float_is_faster() const override { return false; }

  [[nodiscard]] Granularity granularity(Index width) const override {
    const Index share = card_.total_bytes() / 128;
    return {.block_rows =
                std::clamp<Index>(share / (8 * std::max<Index>(width, 256)) / 1024, 1, 256) * 1024,
            .slab_bytes = 2 * share,
            .tile_targets = std::clamp<Index>(share >> 25, 1, 16) * 64,
            .tile_rows = 4096};
  }

  void for_each(Index tasks, int /*workers*/,
                const std::function<void(Index, int)>& body) const override {
    for (Index task = 0; task < tasks; ++task) {
      poll(interrupted_);
      body(task, 0);
    }
  }

  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) const override {
    return card_.allocate(bytes);
  }

  void set_zero(const Output& target) const override {
    if (target.empty()) return;
    const blas::Layout layout = blas::layout(target);
    const MatrixView m = layout.transposed ? target.transposed() : target;
    const Index size = size_of(m.scalar);
    check(layout.leading == m.rows ? cudaMemsetAsync(strided(m).data, 0, m.rows * m.cols * size)
                                   : cudaMemset2DAsync(strided(m).data, layout.leading * size, 0,
                                                       m.rows * size, m.cols));
  }

  void copy(const MatrixView& source, const Output& target) const override {
    if (source.empty()) return;
    if (source.device == target.device) {
      source.device == Device::cpu ? host_->copy(source, target) : transform(source, {}, target);
    } else if (source.device == Device::cpu) {
      card_.upload(*host_, source, target);
    } else {
      card_.download(*host_, source, target);
    }
  }

  void gather(const MatrixView& source, const Index* rows, const Output& target) const override {
    const auto indices = allocate(target.rows * Index{sizeof(Index)});
    check(
        cudaMemcpyAsync(indices.get(), rows, target.rows * sizeof(Index), cudaMemcpyHostToDevice));
    cuda::gather(strided(source), static_cast<const Index*>(indices.get()), strided(target));
    launched();
  }

  void transform(const MatrixView& source, const Transform& how,
                 const Output& target) const override {
    cuda::transform(strided(source), how, strided(target));
    launched();
  }

  void add_moments(const MatrixView& source, const Moments& how) const override {
    cuda::moments(strided(source), how, doubles(partials(source.rows, source.cols)));
    launched();
  }

  void shrink(const MatrixView& source, const double* numerators, const double* eigenvalues,
              const double* alphas, const Output& target) const override {
    cuda::shrink(strided(source), numerators, eigenvalues, alphas, strided(target));
    launched();
  }

  bool inflate(const Output& shares, const Inflation& how) const override {
    return status_of([&](int* flagged) { cuda::inflate(strided(shares), how, flagged); }) != 0;
  }

  void distances(const MatrixView& a, const MatrixView& b, Distance kind,
                 const Output& target) const override {
    cuda::distances(strided(a), strided(b), kind, strided(target));
    launched();
  }

  void apply(const Output& values, const Pointwise& how) const override {
    cuda::apply(strided(values), how);
    launched();
  }

  void score(const Scoring& block) const override {
    cuda::score(block, doubles(partials(block.corrections.rows, block.corrections.cols)));
    launched();
  }

  void multiply(const MatrixView& a, const MatrixView& b, const Output& c,
                bool add) const override {
    if (c.empty()) return;
    if (a.cols == 0) return add ? void() : set_zero(c);
    if (blas::layout(c).transposed)
      return multiply(b.transposed(), a.transposed(), c.transposed(), add);
    gemm(a, b, c, add);
  }

  /// Products of runs of rows, side by side, fill the card however few the columns are. Strips of
  /// columns skip most of the upper triangle.
  void add_gram(const MatrixView& a, double sign, const Output& gram,
                const MatrixView& /*upcoming*/) const override {
    if (a.empty()) return;
    const Index order = a.cols;
    const Index strip = std::max<Index>(128, order / 1024 * 128);
    const Index runs =
        std::clamp<Index>(std::min(a.rows / 512, (Index{1} << 23) / (strip * order)), 1, 256);
    const Index run = a.rows / runs / 32 * 32;
    const Array parts = matrix(order, order * runs, a.scalar);
    for (Index first = 0; first < order; first += strip) {
      const Index width = std::min(strip, order - first), below = order - first;
      const auto product = [&](Index row, Index height, bool add, Index count) {
        gemm(a.block(row, first, height, below).transposed(), a.block(row, first, height, width),
             parts.block(first, first, below, width), add,
             {count, height * a.row_stride, order * order});
      };
      const Index even = runs > 1 ? run * runs : 0;
      if (even > 0) product(0, run, false, runs);
      if (even < a.rows) product(even, a.rows - even, even > 0, 1);
    }
    cuda::add_lower_triangles(parts.data, runs, sign, strided(gram));
    launched();
  }

  void transform_extended(const Pair& source, const Transform& how,
                          const Pair& target) const override {
    cuda::transform_extended(strided(source), how, strided(target));
    launched();
  }

  void multiply_extended(const Pair& a, const Pair& b, const Pair& c) const override {
    cuda::product_extended(strided(a), strided(b), strided(c));
    launched();
  }

  [[nodiscard]] bool cholesky(const Output& m) const override {
    const cudaDataType type = type_of(m);
    void* data = strided(m).data;
    const int leading = blas::layout(m).leading;
    const bool solved = solve_with_workspace(
        [&](auto... sizes) {
          return cusolverDnXpotrf_bufferSize(card_.solver, nullptr, lower, m.rows, type, data,
                                             leading, type, sizes...);
        },
        [&](auto... rest) {
          return cusolverDnXpotrf(card_.solver, nullptr, lower, m.rows, type, data, leading, type,
                                  rest...);
        });
    cuda::clear_upper_triangle(strided(m));
    return solved;
  }

  void cholesky_solve(const MatrixView& factor, const Output& right) const override {
    const std::lock_guard lock(card_.mutex);
    const auto solve = [&]<class T>(auto trsm, T one) {
      for (const bool transposed : {false, true}) {
        check(trsm(card_.blas, CUBLAS_SIDE_LEFT, lower, operation(transposed), CUBLAS_DIAG_NON_UNIT,
                   int(right.rows), int(right.cols), &one, static_cast<const T*>(factor.data),
                   blas::layout(factor).leading, static_cast<T*>(strided(right).data),
                   blas::layout(right).leading));
      }
    };
    factor.scalar == Scalar::float32 ? solve(cublasStrsm, 1.0F) : solve(cublasDtrsm, 1.0);
  }

  [[nodiscard]] bool eigensystem(const Output& m, Eigen::VectorXd& values) const override {
    constexpr cudaDataType type = CUDA_R_64F;
    constexpr cusolverEigMode_t vectors = CUSOLVER_EIG_MODE_VECTOR;
    const Array there = matrix(m.rows, 1);
    const int leading = blas::layout(m).leading;
    const auto query = [&](auto... sizes) {
      return cusolverDnXsyevd_bufferSize(card_.solver, nullptr, vectors, lower, m.rows, type,
                                         m.data, leading, type, there.data, type, sizes...);
    };
    // Parts of the routine count in 32 bits, so it refuses orders above about 25,000.
    if (refuses(query)) return eigensystem_on_host(m, values);
    const bool solved = solve_with_workspace(query, [&](auto... rest) {
      return cusolverDnXsyevd(card_.solver, nullptr, vectors, lower, m.rows, type, doubles(m),
                              leading, type, doubles(there), type, rest...);
    });
    values = download(there);
    return solved;
  }

 private:
  static constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

  /// Equal products at fixed distances in the operands and in the result.
  struct Batch {
    Index count, operand_step, result_step;
  };

  void gemm(const MatrixView& a, const MatrixView& b, const Output& c, bool add,
            Batch batch = {1, 0, 0}) const {
    const blas::Layout left = blas::layout(a), right = blas::layout(b);
    const std::lock_guard lock(card_.mutex);
    const auto run = [&]<class T>(T one, cublasComputeType_t arithmetic) {
      const T kept = add;
      check(cublasGemmStridedBatchedEx(
          card_.blas, operation(left.transposed), operation(right.transposed), int(c.rows),
          int(c.cols), int(a.cols), &one, a.data, type_of(a), left.leading, batch.operand_step,
          b.data, type_of(b), right.leading, batch.operand_step, &kept, strided(c).data, type_of(c),
          blas::layout(c).leading, batch.result_step, int(batch.count), arithmetic,
          CUBLAS_GEMM_DEFAULT));
    };
    c.scalar == Scalar::float32 ? run(1.0F, CUBLAS_COMPUTE_32F) : run(1.0, CUBLAS_COMPUTE_64F);
  }

  [[nodiscard]] Array partials(Index rows, Index cols) const {
    return matrix(3 * cuda::chunks_for(rows, cols), cols);
  }

  /// Runs work that may set an integer on the card, and waits for that.
  template <class Work>
  [[nodiscard]] int status_of(Work work) const {
    const Array there = zeros(1, 1);
    work(static_cast<int*>(strided(there).data));
    launched();
    int status = 0;
    check(cudaMemcpy(&status, there.data, sizeof status, cudaMemcpyDeviceToHost));
    return status;
  }

  /// Whether cuSOLVER's query for a workspace rejects the sizes, as opposed to failing.
  template <class Query>
  [[nodiscard]] bool refuses(Query query) const {
    const std::lock_guard lock(card_.mutex);
    std::size_t on_card = 0, on_host = 0;
    const cusolverStatus_t status = query(&on_card, &on_host);
    return status == CUSOLVER_STATUS_INVALID_VALUE || status == CUSOLVER_STATUS_NOT_SUPPORTED;
  }

  [[nodiscard]] bool eigensystem_on_host(const Output& m, Eigen::VectorXd& values) const {
    Eigen::MatrixXd vectors = download(m);
    const auto host = make_cpu_backend(host_threads(), {.interrupted = interrupted_});
    const bool solved = host->eigensystem(vectors, values);
    copy(vectors, m);
    return solved;
  }

  template <class Query, class Run>
  [[nodiscard]] bool solve_with_workspace(Query query, Run run) const {
    const std::lock_guard lock(card_.mutex);
    std::size_t on_card = 0, on_host = 0;
    check(query(&on_card, &on_host));
    const auto card_work = allocate(static_cast<Index>(on_card));
    std::vector<std::byte> host_work(on_host);
    return status_of([&](int* info) {
             check(run(card_work.get(), on_card, host_work.data(), on_host, info));
           }) == 0;
  }

  Card& card_;
  std::shared_ptr<const Backend> host_;
  std::function<bool()> interrupted_;
};

}  // namespace

std::shared_ptr<const Backend> make_cuda_backend(const Execution& execution) {
  return std::make_shared<CudaBackend>(execution);
}

int card_holding(const MatrixView& array) {
  Card::current();
  int current = 0;
  check(cudaGetDevice(&current));
  if (array.empty()) return current;
  cudaPointerAttributes where{};
  check(cudaPointerGetAttributes(&where, array.data));
  if (where.type == cudaMemoryTypeUnregistered) {
    throw InvalidInput(
        "an array is marked as on a CUDA device but lies in the host's memory; mark it "
        "Device::cpu");
  }
  if (where.type == cudaMemoryTypeDevice && where.device != current) {
    throw InvalidInput("an array is on CUDA device ", where.device, " but the current device is ",
                       current, "; make its device the current one");
  }
  return current;
}

Index room_on_card() {
  if (const char* setting = std::getenv("RIDGEBACK_CUDA_RESIDENT_MB")) {
    return Index{std::strtol(setting, nullptr, 10)} << 20;
  }
  Card::current();
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<Index>(free / 2);
}

void wait_for_card() noexcept { cudaDeviceSynchronize(); }

}  // namespace ridgeback::linalg
