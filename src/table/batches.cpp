#include "table/batches.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "linalg/threads.hpp"
#include "table/arrow/arrow_stream.hpp"

namespace ridgeback::table {
namespace {

using Body = std::function<void(Index piece, int worker, const InOrder&)>;

/// Hands out numbered pieces, and lets their workers through one gate in the order of the numbers.
class Relay {
 public:
  void run(int workers, const Execution& execution, const std::function<bool(Index, int)>& claim,
           const Body& body) {
    linalg::parallel_for(workers, workers, [&](Index, int worker) {
      while (work(worker, execution, claim, body)) {
      }
    });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Abandoned {};

  bool work(int worker, const Execution& execution, const std::function<bool(Index, int)>& claim,
            const Body& body) {
    std::unique_lock claiming(claim_);
    if (is_exhausted_) return false;
    const Index piece = claimed_++;
    bool has_passed = false;
    const InOrder in_order = [&](const std::function<void()>& step) {
      std::unique_lock lock(gate_);
      opened_.wait(lock, [&] { return passed_ == piece || failed_piece_ < piece; });
      if (failed_piece_ < piece) throw Abandoned();
      step();
      has_passed = true;
      ++passed_;
      opened_.notify_all();
    };
    try {
      is_exhausted_ = true;  // Also if the claim fails.
      if (!claim(piece, worker)) return false;
      is_exhausted_ = false;
      claiming.unlock();
      if (worker == 0) linalg::poll(execution.interrupted);
      body(piece, worker, in_order);
      if (!has_passed) in_order([] {});
      return true;
    } catch (const Abandoned&) {
      return false;
    } catch (...) {
      const std::lock_guard lock(gate_);
      if (piece < failed_piece_) {
        failed_piece_ = piece;
        failure_ = std::current_exception();
      }
      opened_.notify_all();
      return false;
    }
  }

  std::mutex claim_;  // Guards the next two.
  Index claimed_ = 0;
  bool is_exhausted_ = false;

  std::mutex gate_;  // Guards the rest.
  std::condition_variable opened_;
  Index passed_ = 0;
  Index failed_piece_ = std::numeric_limits<Index>::max();
  std::exception_ptr failure_;
};

}  // namespace

int affordable_threads(double bytes, const Execution& execution) {
  const int wanted = linalg::thread_count(execution);
  const double room = (bytes - resting_bytes) / (2 * bytes_a_thread);
  return bytes > 0 ? static_cast<int>(std::clamp<double>(room, 1, wanted)) : wanted;
}

void for_each_batch(Source& source, const std::vector<Wanted>& columns, int workers,
                    const Execution& execution,
                    const std::function<void(Batch&, int, const InOrder&)>& body) {
  struct Worker {
    std::unique_ptr<Reader> reader;
    Batch batch;
  };
  std::vector<Worker> all(workers);
  for (Worker& worker : all) worker.reader = source.reader(columns);
  std::atomic<Index> rows = 0;
  Index ready = 0;
  bool has_more = true;
  const auto claim = [&](Index piece, int worker) {
    if (piece == ready) return false;
    if (execution.progress)
      execution.progress({Progress::Stage::reading, rows, source.share_claimed()});
    return has_more = all[worker].reader->claim();
  };
  const auto decode = [&](Index /*piece*/, int worker, const InOrder& in_order) {
    Batch& batch = all[worker].batch;
    all[worker].reader->decode(batch);
    rows += batch.rows();
    body(batch, worker, in_order);
  };
  while (has_more) {
    ready = fetch_pieces(source, std::ssize(columns), Index{4} * workers);
    Relay().run(workers, execution, claim, decode);
  }
}

void for_each_piece(Index count, int workers, const Execution& execution, const Body& body) {
  Relay().run(workers, execution, [&](Index piece, int) { return piece < count; }, body);
}

std::vector<Index> irregular_columns(const Cells& cells) {
  // Times 0, only a NaN or an overflow stays. Four rows at a time save loads and stores.
  std::vector<double> sums(cells.columns);
  double* sum = sums.data();
  for (Index i = 0; i < cells.rows; i += 4) {
    const auto row = [&](Index k) { return cells.row(std::min(i + k, cells.rows - 1)); };
    const double *a = row(0), *b = row(1), *c = row(2), *d = row(3);
#pragma omp simd
    for (Index j = 0; j < cells.columns; ++j) sum[j] += (a[j] + b[j] + c[j] + d[j]) * 0;
  }
  std::vector<Index> columns;
  for (Index j = 0; j < cells.columns; ++j) {
    if (std::isnan(sums[j])) columns.push_back(j);
  }
  return columns;
}

}  // namespace ridgeback::table
