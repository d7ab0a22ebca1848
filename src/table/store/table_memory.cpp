// How the memory that is allowed is shared among threads, a table's cells and the work on them.

#include <algorithm>

#include "data/memory.hpp"
#include "table/store/store.hpp"
#include "table/store/table.hpp"

namespace ridgeback::table {

double memory_allowed(Index given) {
  return given > 0 ? double(given) : 0.75 * data::memory_limit();
}

bool Table::is_in_memory() const { return store_ && store_->is_in_memory(); }

double Table::cell_bytes() const { return 8 * double(rows()) * double(roles_.slots.size() + 1); }

double Table::spare_bytes() const {
  return budget_ - resting_bytes - bytes_a_thread * threads() - double(source_->bytes_needed()) -
         (is_in_memory() ? cell_bytes() : 0);
}

/// A higher limit brings more threads, may bring the cells into memory, and lets the source take
/// up to a fifth. All of that is allowed for.
double Table::limit_for(const Demand& bytes) const {
  const auto of_source = double(source_->bytes_needed());
  for (int count = threads();;) {
    const double work = std::max(bytes(count), peak_bytes_ ? peak_bytes_(*this, count) : 0);
    // Cells are held only if they leave as much again, which is enough for any smaller work.
    const double least = resting_bytes + bytes_a_thread * count + of_source + work +
                         (cell_bytes() <= work ? cell_bytes() : 0);
    const double limit = (of_source > 0 ? 1.26 : 1.01) * least;  // Also when shown to three digits.
    const int afforded = affordable_threads(limit - of_source, {.threads = wanted_threads_});
    if (afforded <= count) return limit;
    count = afforded;
  }
}

void Table::require_memory(const Demand& bytes, const std::string& what,
                           const std::string& or_else) const {
  if (bytes(threads()) <= spare_bytes()) return;
  throw InvalidInput(what, " needs about ", data::size_text(limit_for(bytes)), " of memory, and ",
                     data::size_text(budget_), " is allowed\nhint: raise ",
                     option(options_.cells, "memory"), or_else.empty() ? "" : ", or ", or_else);
}

void Table::require_memory(double bytes, const std::string& what,
                           const std::string& or_else) const {
  require_memory([bytes](int) { return bytes; }, what, or_else);
}

}  // namespace ridgeback::table
