#include <map>

#include "linalg/backend.hpp"
#include "ridgeback/groups.hpp"

namespace ridgeback {

Array delayed(const MatrixView& x, const std::vector<Index>& delays,
              const std::vector<Index>& runs) {
  if (delays.empty()) throw InvalidInput("no delay was given; give at least one, such as 0");
  if (!runs.empty() && std::ssize(runs) != x.rows)
    throw InvalidInput("X has ", x.rows, " rows but ", runs.size(),
                       " have a run; give one for each");
  if (x.device != Device::cpu)
    throw InvalidInput("X is on a card; copy it to the host to delay it");
  const linalg::Backend& host = linalg::plain_backend(Device::cpu);
  Array result =
      host.matrix(x.rows, x.cols * std::ssize(delays), x.scalar, linalg::Order::row_major);
  host.set_zero(result);
  std::map<Index, std::vector<Index>> rows_of_runs;
  for (Index row = 0; row < x.rows; ++row)
    rows_of_runs[runs.empty() ? 0 : runs[row]].push_back(row);
  for (const auto& [run, rows] : rows_of_runs) {
    for (Index k = 0; k < std::ssize(delays); ++k) {
      const Index count = std::ssize(rows), delay = std::clamp(delays[k], -count, count);
      for (Index i = std::max<Index>(delay, 0); i < count + std::min<Index>(delay, 0); ++i)
        host.copy(x.middle_rows(rows[i - delay], 1), result.block(rows[i], k * x.cols, 1, x.cols));
    }
  }
  return result;
}

}  // namespace ridgeback
