#include "data/compressed.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeback::data {
namespace {

using linalg::Range;

template <class Body>
void with_indices(const IndexView& view, Body body) {
  view.has_64_bits ? body(static_cast<const std::int64_t*>(view.data))
                   : body(static_cast<const std::int32_t*>(view.data));
}

template <class T>
std::shared_ptr<T> allocate(Index count) {
  return std::static_pointer_cast<T>(
      linalg::plain_backend(Device::cpu).allocate(count * Index{sizeof(T)}));
}

template <class T>
std::shared_ptr<const T> borrow(const T* first) {
  return {std::shared_ptr<void>(), first};
}

template <class... Parts>
[[noreturn]] void malformed(const Parts&... parts) {
  throw InvalidInput("X is not a valid sparse matrix: ", parts..., "; build it again");
}

std::vector<Index> checked_starts(const SparseView& view) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  if (std::min(view.rows, view.cols) < 0 || std::max(view.rows, view.cols) > most) {
    throw InvalidInput("X is sparse and ", view.rows, " × ", view.cols, "; each side must be 0 to ",
                       most);
  }
  const MatrixView& values = view.values;
  if (values.device != Device::cpu || values.cols > 1 ||
      (values.rows > 1 && values.row_stride != 1)) {
    malformed("its values are not one vector without gaps in the host's memory");
  }
  const bool csr = view.format == SparseView::Format::csr;
  const Index lines = csr ? view.rows : view.cols;
  const char* line = csr ? "row" : "column";
  if (view.starts.size != lines + 1) {
    malformed("it has ", lines, " ", line, "s but ", view.starts.size, " index pointers, not ",
              lines + 1);
  }
  std::vector<Index> starts;
  with_indices(view.starts, [&](const auto* first) { starts.assign(first, first + lines + 1); });
  if (starts[0] != 0) malformed("its first index pointer is ", starts[0], ", not 0");
  if (const auto fall = std::ranges::adjacent_find(starts, std::greater{}); fall != starts.end()) {
    malformed(line, " ", fall - starts.begin(), " (counting from 0) starts at entry ", fall[0],
              " but ends at ", fall[1]);
  }
  if (starts.back() > std::min(view.indices.size, values.rows * values.cols)) {
    malformed("its index pointers count ", starts.back(), " entries, but it has ",
              view.indices.size, " indices and ", values.rows * values.cols, " values");
  }
  return starts;
}

/// Returns whether each line's indices rise.
template <class Place, class Value>
bool check_entries(const std::vector<Index>& starts, const Place* indices, const Value* values,
                   Index width, bool csr) {
  bool rising = true;
  for (Index line = 0; line + 1 < std::ssize(starts); ++line) {
    Index previous = -1;
    for (Index at = starts[line]; at < starts[line + 1]; ++at) {
      const Index index = indices[at];
      rising &= index > std::exchange(previous, index);
      if (index >= 0 && index < width && std::isfinite(values[at])) [[likely]] {
        continue;
      }
      const Index row = csr ? line : index, col = csr ? index : line;
      if (std::isfinite(values[at])) {
        malformed("it has an entry at [", row, ", ", col, "] (counting from 0) but ", width,
                  csr ? " columns" : " rows");
      }
      throw InvalidInput("X[", row, ", ", col, "] is ", std::isnan(values[at]) ? "NaN" : "infinity",
                         " (counting from 0); drop that row or fill in the value");
    }
  }
  return rising;
}

/// Calls body(first column, a vector of zeros) on strips that cover `count` columns.
template <int Width = 8, class Body>
void in_strips(Index count, Body body, Index first = 0) {
  for (; first + Width <= count; first += Width) {
    body(first, Eigen::Array<double, Width, 1>::Zero().eval());
  }
  if constexpr (Width > 1) in_strips<Width / 2>(count, body, first);
}

}  // namespace

template <class Fill>
void Compressed::build(Index entries, Fill fill) {
  with_values([&]<class Value>(const Value*) {
    const auto indices = allocate<std::int32_t>(entries);
    const auto values = allocate<Value>(entries);
    fill(indices.get(), values.get());
    indices_ = indices;
    values_ = values;
  });
}

Compressed::Compressed(const SparseView& view)
    : width_(view.format == SparseView::Format::csr ? view.cols : view.rows),
      scalar_(view.values.scalar),
      starts_(checked_starts(view)),
      values_(borrow(view.values.data)) {
  bool rising = true;
  with_indices(view.indices, [&]<class Place>(const Place* indices) {
    with_values([&](const auto* values) {
      rising =
          check_entries(starts_, indices, values, width_, view.format == SparseView::Format::csr);
    });
    if constexpr (std::same_as<Place, std::int32_t>) {
      indices_ = borrow(indices);
    } else {
      const auto narrow = allocate<std::int32_t>(entries());
      std::copy_n(indices, entries(), narrow.get());
      indices_ = narrow;
    }
  });
  if (!rising) *this = sorted();
}

Compressed Compressed::sorted() const {
  Compressed result(width_, scalar_);
  result.build(entries(), [&](auto* indices, auto* values) {
    std::vector<std::pair<Index, double>> held;
    Index end = 0;
    for (Index line = 0; line < lines(); ++line) {
      held.clear();
      for_each(line, [&](Index index, double value) { held.emplace_back(index, value); });
      std::ranges::sort(held);
      for (const auto& [index, value] : held) {
        if (end == result.starts_.back() || indices[end - 1] != index) {
          indices[end] = index;
          values[end++] = 0;
        }
        values[end - 1] += value;
        if (std::isinf(values[end - 1])) malformed("its repeated entries add up to infinity");
      }
      result.starts_.push_back(end);
    }
  });
  return result;
}

Compressed Compressed::transposed() const {
  Compressed result(lines(), scalar_);
  result.starts_.resize(width_ + 1);
  for (const Index index : std::span(indices_.get(), entries())) ++result.starts_[index + 1];
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
  result.build(entries(), [&](auto* indices, auto* values) {
    std::vector<Index> next = result.starts_;
    for (Index line = 0; line < lines(); ++line) {
      for_each(line, [&](Index index, double value) {
        indices[next[index]] = line;
        values[next[index]++] = value;
      });
    }
  });
  return result;
}

Compressed Compressed::select(std::span<const Index> chosen) const {
  Compressed result(width_, scalar_);
  for (const Index line : chosen) result.starts_.push_back(result.entries() + entries(line));
  result.build(result.entries(), [&](auto* indices, auto* values) {
    for (const Index line : chosen) {
      for_each(line, [&](Index index, double value) {
        *indices++ = index;
        *values++ = value;
      });
    }
  });
  return result;
}

void Compressed::expand(Index line, Range across, const linalg::Output& row) const {
  with_values([&]<class Value>(const Value* values) {
    auto* target = static_cast<Value*>(linalg::strided(row).data);
    const std::int32_t* end = indices_.get() + starts_[line + 1];
    for (const auto* index = std::lower_bound(indices_.get() + starts_[line], end, across.first);
         index < end && *index < across.first + across.size; ++index) {
      target[(*index - across.first) * row.col_stride] = values[index - indices_.get()];
    }
  });
}

void Compressed::multiply(Range some, const double* v, Index count, double* product) const {
  in_strips(count, [&]<class Strip>(Index first, const Strip& zero) {
    for (Index i = 0; i < some.size; ++i) {
      Strip sum = zero;
      for_each(some.first + i, [&sum, from = v + first, count](Index index, double value) {
        sum += value * Strip::Map(from + index * count);
      });
      Strip::Map(product + i * count + first) = sum;
    }
  });
}

void Compressed::add_transposed(Range some, const double* u, Index count, double* sums) const {
  in_strips(count, [&]<class Strip>(Index first, const Strip&) {
    for (Index i = 0; i < some.size; ++i) {
      const Strip factor = Strip::Map(u + i * count + first);
      for_each(some.first + i, [factor, to = sums + first, count](Index index, double value) {
        Strip::Map(to + index * count) += value * factor;
      });
    }
  });
}

}  // namespace ridgeback::data
