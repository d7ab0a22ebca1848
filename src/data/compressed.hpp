#pragma once

#include <span>
#include <vector>

#include "linalg/backend.hpp"
#include "ridgeback/design.hpp"

namespace ridgeback::data {

/// A sound sparse matrix, line by line: every value is finite and each line's indices rise.
/// It borrows the caller's arrays where they are in that form already. Copies share the entries.
class Compressed {
 public:
  /// Throws InvalidInput, naming the place, if the view is malformed or a value is not finite.
  explicit Compressed(const SparseView& view);

  [[nodiscard]] Index lines() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  [[nodiscard]] Index entries(Index line) const { return starts_[line + 1] - starts_[line]; }

  /// Calls visit(index, value) for each entry of a line.
  template <class Visit>
  void for_each(Index line, Visit visit) const {
    with_values([&](const auto* values) {
      const std::int32_t* indices = indices_.get();
      for (Index at = starts_[line], end = starts_[line + 1]; at < end; ++at) {
        visit(Index{indices[at]}, double{values[at]});
      }
    });
  }

  [[nodiscard]] Compressed transposed() const;
  /// The given lines, in the given order.
  [[nodiscard]] Compressed select(std::span<const Index> chosen) const;
  /// Writes the part `across` of a line over zeros in a dense row.
  void expand(Index line, linalg::Range across, const linalg::Output& row) const;

  /// product = M·v for some lines of this matrix M. Both are dense and row-major, `count` wide.
  void multiply(linalg::Range some, const double* v, Index count, double* product) const;
  /// sums += Mᵀ·u for the same.
  void add_transposed(linalg::Range some, const double* u, Index count, double* sums) const;

 private:
  Compressed(Index width, Scalar scalar) : width_(width), scalar_(scalar) {}

  template <class Body>
  void with_values(Body body) const {
    scalar_ == Scalar::float32 ? body(static_cast<const float*>(values_.get()))
                               : body(static_cast<const double*>(values_.get()));
  }
  /// Makes room for the entries, and calls fill(indices, values) to write them.
  template <class Fill>
  void build(Index entries, Fill fill);
  [[nodiscard]] Compressed sorted() const;

  Index width_;
  Scalar scalar_;
  std::vector<Index> starts_{0};
  std::shared_ptr<const std::int32_t> indices_;
  std::shared_ptr<const void> values_;
};

}  // namespace ridgeback::data
