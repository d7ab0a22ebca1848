#include "linalg/backend.hpp"
#include "ridgeback/groups.hpp"

namespace ridgeback {

Array delayed(const MatrixView& x, const std::vector<Index>& delays, const std::vector<Index>& runs) {
  if (delays.empty()) throw InvalidInput("no delay was given; give at least one, such as 0");
  if (!runs.empty() && std::ssize(runs) != x.rows)
    throw InvalidInput("X has ", x.rows, " rows but ", runs.size(), " have a run; give one for each");
  if (x.device != Device::cpu) throw InvalidInput("X is on a card; copy it to the host to delay it");
  const linalg::Backend& host = linalg::plain_backend(Device::cpu);
  Array result = host.matrix(x.rows, x.cols * std::ssize(delays), x.scalar, linalg::order_of(x));
  host.set_zero(result);
  for (Index first = 0, end = 0; first < x.rows; first = end) {
    while (end < x.rows && (runs.empty() || runs[end] == runs[first])) ++end;
    for (Index k = 0; k < std::ssize(delays); ++k) {
      const Index delay = std::clamp(delays[k], first - end, end - first);
      const Index rows = end - first - std::abs(delay), to = first + std::max<Index>(delay, 0);
      host.copy(x.middle_rows(to - delay, rows), result.block(to, k * x.cols, rows, x.cols));
    }
  }
  return result;
}

}  // namespace ridgeback
